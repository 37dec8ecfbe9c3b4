# The whole library over the fake device, so that it can start real worker processes.
fake_library = shared_library(
  'fastgemm-fake',
  '../runtime/exact_product.cpp',
  '../runtime/fake_device.cpp',
  '../runtime/fake_platform.cpp',
  '../runtime/heap.cpp',
  cpp_args: '-DFAKE_LIBRARY',
  include_directories: test_includes,
  link_whole: [common_lib, portable_lib, compat_lib],
  dependencies: [fmt_dep, system_deps],
  link_args: library_link_args,
  link_depends: export_map,
  override_options: ['optimization=1'],
  build_by_default: false,
)
worker_cases = static_library(
  'worker_cases',
  'worker_test.cpp',
  '../runtime/exact_product.cpp',
  '../support/exact_routine.cpp',
  include_directories: test_includes,
  dependencies: common_dep,
  override_options: ['optimization=1'],
  build_by_default: false,
)
foreach place, library : {'the fake device': fake_library, 'the GPU': libfastgemm}
  test(
    'a worker process on ' + place,
    executable(
      'worker-on-' + place.split()[1].to_lower(),
      link_whole: worker_cases,
      link_with: library,
      dependencies: [common_dep, doctest_dep],
      build_by_default: false,
    ),
    env: {'WORKER_TEST_SLOW_BLAS': gathering_blas.full_path()},
    depends: gathering_blas,
    suite: place == 'the GPU' ? ['worker', 'gpu'] : 'worker',
    timeout: 600,
  )
endforeach

test(
  'forks while a worker starts on the fake device',
  find_program('env'),
  args: ['LD_PRELOAD=' + fake_library.full_path(), process_cases[0], 'forks', '40', '16', '3000', '2'],
  env: {'FASTGEMM_DEVICE': 'gpu', 'OPENBLAS_NUM_THREADS': '1'},
  depends: fake_library,
  suite: 'worker',
  timeout: 120,
)

test(
  'NumPy programs and the worker',
  python3,
  args: [files('clients_test.py'), command],
  env: script_environment,
  suite: ['worker', 'gpu'],
  timeout: 600,
  is_parallel: false,  # it watches times, and the GPU's memory
)
