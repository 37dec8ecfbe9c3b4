# The runtime and the entry points over a fake device. It needs no CUDA and no shared library of
# ours, so it also builds with -Db_sanitize=address,undefined or -Db_sanitize=thread.
runtime_tests = executable(
  'runtime-tests',
  'compare_test.cpp',
  'thread_pool_test.cpp',
  'exact_product.cpp',
  'fake_device.cpp',
  'fake_platform.cpp',
  'fallback_test.cpp',
  'heap.cpp',
  'judges_test.cpp',
  'main.cpp',
  'process_test.cpp',
  'recovery_test.cpp',
  'offload_policy_test.cpp',
  'routines_test.cpp',
  'settings_test.cpp',
  'supervisor_test.cpp',
  '../support/exact_routine.cpp',
  'staging_test.cpp',
  'symbols_test.cpp',
  include_directories: test_includes,
  link_with: [compat_lib, portable_lib],
  dependencies: [common_dep, doctest_dep],
  override_options: ['optimization=1'],
)
test('runtime', runtime_tests, args: '--test-suite-exclude=supervisor', suite: ['runtime', 'sanitize'], timeout: 1500)
test('a worker thread', runtime_tests, args: '--test-suite=supervisor', suite: ['runtime', 'sanitize'], timeout: 300)
test('64 threads make the first call', runtime_tests, args: '--test-case=64 threads*', suite: ['runtime', 'sanitize'])

if have_cuda
  gpu_tests = executable(
    'staging-gpu',
    'gpu_test.cpp',
    'exact_product.cpp',
    'process_test.cpp',
    'sticky_error_test.cpp',
    include_directories: test_includes,
    dependencies: [common_dep, doctest_dep, fastgemm_dep, cuda_headers, gpu_deps, system_deps],
    override_options: ['optimization=2'],
  )
  # Last and alone, since it watches and fills the GPU's memory.
  test('staging on the GPU', gpu_tests, suite: ['runtime', 'gpu'], timeout: 300, is_parallel: false, priority: -1)
  test('64 threads make the first call on the GPU', gpu_tests, args: '--test-case=64 threads*', suite: ['runtime', 'gpu'], timeout: 300)
endif
