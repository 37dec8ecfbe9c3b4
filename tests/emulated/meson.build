# The kernels' own source, compiled as C++ over the shim.
emulated_kernels = []
foreach name, oldest : kernel_files
  if name.split('/')[0] not in ['wmma', 'wgmma'] and name != 'passes/rate_probe'
    emulated_kernels += configure_file(
      input: 'kernel.cpp.in',
      output: name.underscorify() + '.cpp',
      configuration: {'KERNEL': name},
    )
  endif
endforeach

over_the_shim = {
  'include_directories': [include_directories('shim'), test_includes],
  # Kernels view shared memory as whatever type they need. A misaligned access would fault on a card.
  'cpp_args': ['-fno-strict-aliasing', '-Wno-unknown-pragmas', '-fsanitize=alignment', '-fsanitize-undefined-trap-on-error'],
  'override_options': ['optimization=2'],
}
emulator = static_library(
  'emulator',
  emulated_kernels,
  'emulated_device.cpp',
  'fibers.cpp',
  'launch.cpp',
  plan_runner_source,
  dependencies: harness_dep,
  pic: false,
  kwargs: over_the_shim,
)
emulated = executable(
  'conformance-emulated',
  'f16x3_property_test.cpp',
  guard_test,
  link_whole: emulator,
  link_with: [compat_lib, portable_lib],
  dependencies: conformance_dep,
  kwargs: over_the_shim,
)
test('conformance on the emulated GPU', emulated, timeout: 1800, priority: 1)
