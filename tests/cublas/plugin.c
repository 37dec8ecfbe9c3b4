/* A library that is linked with one version of cuBLAS. It returns what that returned. */
#include <stddef.h>

int cublasSgemm_v2(void* handle, int transa, int transb, int m, int n, int k, const float* alpha,
                   const float* a, int lda, const float* b, int ldb, const float* beta, float* c,
                   int ldc);

int cublasCreate_v2(void** handle);

/* A valid call, on matrices that nobody reads. */
int multiply_validly(int size) {
  static float matrix[1];
  const float one = 1;
  void* handle = NULL;
  cublasCreate_v2(&handle);
  const volatile int status = cublasSgemm_v2(handle, 0, 0, size, size, size, &one, matrix, size,
                                             matrix, size, &one, matrix, size);
  return status;
}

int multiply(int size) {
  const volatile int status =
      cublasSgemm_v2(NULL, 0, 0, size, size, size, NULL, NULL, size, NULL, size, NULL, NULL, size);
  return status;
}
