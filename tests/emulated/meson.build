# The kernels' own source, compiled as C++ over the shim.
emulated_kernels = []
foreach name, oldest : kernel_files
  if name.split('/')[0] != 'wmma' and name != 'passes/rate_probe'
    emulated_kernels += configure_file(
      input: 'kernel.cpp.in',
      output: name.underscorify() + '.cpp',
      configuration: {'KERNEL': name},
    )
  endif
endforeach

over_the_shim = {
  'include_directories': [include_directories('shim'), test_includes],
  # Kernels view shared memory as whatever type they need. A misaligned access would fault on a GPU.
  'cpp_args': ['-fno-strict-aliasing', '-Wno-unknown-pragmas', '-Wno-psabi', '-fsanitize=alignment', '-fsanitize-undefined-trap-on-error'],
  'override_options': ['optimization=2'],
}
emulated_hardware = static_library(
  'emulated_hardware',
  'context.cpp',
  'fibers.cpp',
  'shared_memory.cpp',
  'tensor_core.cpp',
  'tma.cpp',
  'warp_matrices.cpp',
  'wgmma.cpp',
  include_directories: over_the_shim['include_directories'],
  cpp_args: ['-fno-strict-aliasing', '-fno-trapping-math'],  # or trunc would not vectorise
  gnu_symbol_visibility: 'hidden',
)
emulator = static_library(
  'emulator',
  emulated_kernels,
  'emulated_device.cpp',
  'launch.cpp',
  '../../lib/kernels/wgmma/tensor_map.cpp',
  plan_runner_source,
  link_whole: emulated_hardware,
  dependencies: harness_dep,
  gnu_symbol_visibility: 'hidden',
  kwargs: over_the_shim,
)
emulated = executable(
  'conformance-emulated',
  'f16x3_property_test.cpp',
  'hardware_test.cpp',
  'wgmma_test.cpp',
  guard_test,
  link_whole: emulator,
  link_with: [compat_lib, portable_lib],
  dependencies: conformance_dep,
  kwargs: over_the_shim,
)
one_thread = {'OPENBLAS_NUM_THREADS': '1', 'OMP_NUM_THREADS': '1'}
long_emulated_test = {'suite': 'emulated', 'timeout': 900, 'priority': 1}
foreach name, suites : {
  'conformance': '--test-suite-exclude=numbers,fusion,wide,routines',
  'routines': '--test-suite=routines',
  'accuracy': '--test-suite=numbers',
  'fusion, double and complex': '--test-suite=fusion,wide',
}
  test(name + ' on the emulated GPU', emulated, args: suites, env: one_thread, kwargs: long_emulated_test)
endforeach
test(
  'routines that recurse at small sizes on the emulated GPU',
  emulated,
  args: '--test-case=each routine is exact with any*',
  env: one_thread + {'FASTGEMM_TEST_LEAF': '8'},
  kwargs: long_emulated_test,
)
test(
  'chosen plans on an emulated GPU without wgmma',
  emulated,
  args: '--test-suite-exclude=guard,emulation,routines',
  env: one_thread + {'FASTGEMM_TEST_SM': '100', 'FASTGEMM_TEST_KERNELS': 'auto'},
  kwargs: long_emulated_test,
)
