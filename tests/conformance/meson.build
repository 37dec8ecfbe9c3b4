# One suite, linked with a backend for each place where it runs.
openmp = dependency('openmp', required: false)
harness = static_library(
  'harness',
  '../support/backend.cpp',
  '../support/checks.cpp',
  '../support/backend_main.cpp',
  '../support/exact_routine.cpp',
  '../support/fused_product.cpp',
  '../support/product.cpp',
  '../support/stored_matrix.cpp',
  '../support/wide_product.cpp',
  include_directories: test_includes,
  cpp_args: '-Wno-unknown-pragmas',
  override_options: ['optimization=2'],
  dependencies: [common_dep, doctest_dep, openmp],
)
harness_dep = declare_dependency(
  link_with: harness,
  include_directories: test_includes,
  dependencies: [common_dep, doctest_dep, openmp],
)

conformance = static_library(
  'conformance',
  'arguments_test.cpp',
  'blas_test.cpp',
  'equal_rows_test.cpp',
  'extremes_test.cpp',
  'fusion_test.cpp',
  'memory_test.cpp',
  'numbers_test.cpp',
  'random_test.cpp',
  'range_test.cpp',
  'routines_test.cpp',
  'shapes_test.cpp',
  'short_sums_test.cpp',
  'subnormal_test.cpp',
  'symmetry_test.cpp',
  'wide_types_test.cpp',
  override_options: ['optimization=1'],
  dependencies: harness_dep,
)
conformance_dep = declare_dependency(link_whole: conformance, dependencies: harness_dep)
guard_test = files('guard_test.cpp', 'parts_test.cpp')

conformance_host = executable('conformance-host', 'host_backend.cpp', dependencies: [conformance_dep, fastgemm_dep])
test('conformance on the host', conformance_host, env: sharing_environment, timeout: 300)

gathering_blas = shared_module('gathering_blas', '../support/gathering_blas.c')
test(
  'distant lines on a BLAS with 32-bit gathers',
  conformance_host,
  args: '--test-case=lines that lie*',
  env: {'FASTGEMM_HOST_BLAS': gathering_blas.full_path()},
  depends: gathering_blas,
)
test(
  'routines on a BLAS that has only gemm',
  conformance_host,
  args: ['--test-suite=routines', '--test-case-exclude=*past the size*'],
  env: {'FASTGEMM_HOST_BLAS': gathering_blas.full_path()},
  depends: gathering_blas,
  timeout: 300,
)
