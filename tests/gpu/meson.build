if not have_cuda
  test('conformance on the GPU', find_program('sh'), args: ['-c', 'exit 77'], suite: 'gpu')
  subdir_done()
endif

gpu_backend = declare_dependency(
  link_with: static_library('gpu_backend', 'gpu_backend.cpp', dependencies: [harness_dep, cuda_headers]),
  dependencies: [cuda_headers, gpu_deps],
)

conformance_gpu = executable(
  'conformance-gpu',
  'huge_result_test.cpp',
  'streams_test.cpp',
  override_options: ['optimization=1'],
  dependencies: [conformance_dep, gpu_backend, fastgemm_dep],
)
test('conformance on the GPU', conformance_gpu, suite: 'gpu', timeout: 600, is_parallel: false)
test('compute-sanitizer', find_program('sanitize.sh'), args: conformance_gpu, suite: 'gpu', timeout: 900, is_parallel: false)

guard_gpu = executable(
  'guard-gpu',
  guard_test,
  gpu_objects,
  link_with: [portable_lib, platform_lib],
  override_options: ['optimization=1'],
  dependencies: [harness_dep, gpu_backend],
)
test('the guard on the GPU', guard_gpu, suite: 'gpu')
