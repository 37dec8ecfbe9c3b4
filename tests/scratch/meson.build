simulated_gpu = static_library('simulated_gpu', 'simulated_gpu.cpp', include_directories: test_includes, dependencies: common_dep)
test(
  'the rules of scratch memory',
  executable(
    'scratch-rules',
    'rules_test.cpp',
    doctest_main,
    link_with: [simulated_gpu, portable_lib],
    override_options: ['optimization=0'],
    dependencies: [common_dep, doctest_dep],
  ),
  suite: ['scratch', 'sanitize'],
  timeout: 120,
)

if real_cublas.length() != 2
  test('random cuBLAS programs', find_program('sh'), args: ['-c', 'exit 77'], suite: 'scratch')
  subdir_done()
endif
random_programs = static_library(
  'random_programs',
  'random_programs_test.cpp',
  override_options: ['optimization=0'],
  dependencies: [common_dep, doctest_dep, cuda_headers],
)
test(
  'random cuBLAS programs on the simulated GPU',
  executable(
    'random-programs-simulated',
    'simulated_machine.cpp',
    link_whole: [random_programs, cublas_lib],
    link_with: [simulated_gpu, portable_lib, cublas_stand_in],
    override_options: ['optimization=0'],
    dependencies: [common_dep, doctest_dep, real_cublas[1]],
  ),
  env: always,
  suite: ['scratch', 'cublas'],
  timeout: 120,
)
# Alone, since it watches and fills the GPU's memory.
test(
  'random cuBLAS programs on the GPU',
  executable(
    'random-programs-gpu',
    'cuda_machine.cpp',
    link_whole: random_programs,
    link_with: libfastgemm_cublas,
    override_options: ['optimization=1'],
    dependencies: [common_dep, doctest_dep, fastgemm_dep, cuda_headers, gpu_deps, real_cublas],
  ),
  env: always,
  suite: ['scratch', 'cublas', 'gpu'],
  is_parallel: false,
  priority: -1,
  timeout: 300,
)
