cublas_plugins = []
foreach major : ['11', '12', '13']
  stand_in = shared_library(
    'cublas',
    'stand_in.c',
    name_suffix: 'so.' + major,
    c_args: ['-DMAJOR=' + major, '-DRESULT=' + major],
    link_args: '-Wl,--default-symver',  # as the real ones have
    include_directories: test_includes,
  )
  cublas_plugins += shared_module('plugin_' + major, 'plugin.c', link_args: stand_in.full_path(), link_depends: stand_in, build_rpath: '$ORIGIN')
endforeach
test(
  'each caller keeps its cuBLAS',
  python3,
  args: [files('binding_test.py'), command, meson.current_build_dir(), old_driver],
  depends: cublas_plugins,
  env: script_environment,
  suite: 'cublas',
)

foreach name, cases : {'PyTorch and CuPy': 'Programs', 'PyTorch on a full GPU': 'FullGpu'}
  test(
    name,
    python3,
    args: [files('clients_test.py'), command, cases],
    env: script_environment,
    suite: ['cublas', 'gpu'],
    is_parallel: cases != 'FullGpu',
    priority: cases == 'FullGpu' ? -1 : 2,
    timeout: 400,
  )
endforeach

# The rest is written against NVIDIA's own headers.
real_cublas = []
foreach name : have_cuda ? ['cublas', 'cublasLt'] : []
  library = cpp.find_library(name, dirs: cuda_library_dirs, static: false, required: false)
  real_cublas += library.found() ? [library] : []
endforeach
if real_cublas.length() != 2
  test('cuBLAS calls', find_program('sh'), args: ['-c', 'exit 77'], suite: 'cublas')
  subdir_done()
endif

cublas_cases = static_library(
  'cublas_cases',
  'double_test.cpp',
  'gemm_test.cpp',
  'level3_test.cpp',
  'lt_test.cpp',
  include_directories: include_directories('../../compat'),
  override_options: ['optimization=0'],
  dependencies: [harness_dep, cuda_headers],
)
cublas_stand_in = shared_library('cublas_stand_in', 'stand_in.c', c_args: ['-DMAJOR=13', '-DRESULT=0'], include_directories: test_includes)
always = {'FASTGEMM_CUBLAS': 'always'}
test(
  'cuBLAS calls on the emulated GPU',
  executable(
    'cublas-emulated',
    link_whole: [cublas_cases, cublas_lib, emulator],
    link_with: [
      portable_lib,
      cublas_stand_in,
    ],
    dependencies: [harness_dep, real_cublas[1]],
  ),
  env: always,
  suite: 'cublas',
  timeout: 120,
)
test(
  'cuBLAS calls on the GPU',
  executable(
    'cublas-gpu',
    link_whole: cublas_cases,
    link_with: libfastgemm_cublas,
    dependencies: [harness_dep, gpu_backend, fastgemm_dep, real_cublas],
  ),
  env: always,
  suite: ['cublas', 'gpu'],
  timeout: 120,
)
