if not have_cuda
  subdir_done()
endif

accuracy = executable(
  'accuracy',
  'accuracy_test.cpp',
  override_options: ['optimization=1'],
  dependencies: [harness_dep, gpu_backend, bench_dep, fastgemm_dep],
)
test('accuracy beside cuBLAS and the reference', accuracy, env: sharing_environment, kwargs: long_gpu_test)
