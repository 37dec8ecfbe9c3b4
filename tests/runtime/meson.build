# The runtime and the entry points over a fake device. It needs no CUDA and no shared library of
# ours, so it also builds with -Db_sanitize=address,undefined or -Db_sanitize=thread.
runtime_tests = executable(
  'runtime-tests',
  'fake_device.cpp',
  'fake_platform.cpp',
  'heap.cpp',
  'main.cpp',
  'product.cpp',
  'recovery_test.cpp',
  'staging_test.cpp',
  include_directories: test_includes,
  link_with: [compat_lib, portable_lib],
  dependencies: [doctest_dep, system_deps],
  override_options: ['optimization=1'],
)
test('runtime', runtime_tests, suite: ['runtime', 'sanitize'], timeout: 300)
