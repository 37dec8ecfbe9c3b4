/* A BLAS that stops its threads as OpenBLAS does, and whose products with k = 3 take 18 s. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int calls_in_progress;

int blas_thread_shutdown_(void) {
  if (calls_in_progress != 0) abort(); /* OpenBLAS would hang */
  return 0;
}

/* Right where the terms of each sum are equal. */
void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc) {
  (void)transa, (void)transb, (void)alpha, (void)lda, (void)ldb, (void)beta, (void)ldc;
  ++calls_in_progress;
  if (*k == 3) sleep(18);
  for (int i = 0; i < *m * *n; ++i) c[i] = (float)*k * a[i % *m] * b[i / *m];
  --calls_in_progress;
}
