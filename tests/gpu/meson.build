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
foreach name, suites : {
  'conformance': '--test-suite-exclude=extremes,streams,fusion,wide,routines',
  'routines': '--test-suite=routines',
  'fusion': '--test-suite=fusion',
  'double and complex': '--test-suite=wide',
  'extremes': '--test-suite=extremes',
  'streams': '--test-suite=streams',
}
  test(name + ' on the GPU', conformance_gpu, args: suites, env: sharing_environment, kwargs: long_gpu_test)
endforeach
test('compute-sanitizer', find_program('sanitize.sh'), args: conformance_gpu, env: sharing_environment, kwargs: long_gpu_test)

# The driver compiles the PTX for sm_75 and sm_80 instead, which takes those GPUs' paths.
conformance_ptx = with_ptx ? conformance_gpu : executable(
  'conformance-ptx',
  ptx_objects,
  link_with: [compat_lib, portable_lib, platform_lib],
  dependencies: [conformance_dep, gpu_backend],
  build_by_default: false,
)
foreach kernels : ['wmma_f16', 'mma_f16x3', 'mma_bf16x6']
  test(
    kernels + ' from the PTX for older GPUs',
    conformance_ptx,
    args: '--test-suite=shapes,memory,numbers',
    env: sharing_environment + {'CUDA_FORCE_PTX_JIT': '1', 'FASTGEMM_TEST_KERNELS': kernels},
    kwargs: long_gpu_test,
  )
endforeach

guard_gpu = executable(
  'guard-gpu',
  guard_test,
  gpu_objects,
  link_with: [portable_lib, platform_lib],
  override_options: ['optimization=1'],
  dependencies: [harness_dep, gpu_backend],
)
test('the guard on the GPU', guard_gpu, env: sharing_environment, kwargs: long_gpu_test)
