/* A BLAS with a fault, chosen by BAD_BLAS: "drift" answers differently each time, and "callback"
 * passes its work to cblas_sgemm, which is fastgemm's. Both take only untransposed operands. */
#include <stdlib.h>
#include <string.h>

void cblas_sgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                 const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc) {
  static float drift = 0;
  (void)transa, (void)transb;
  if (strcmp(getenv("BAD_BLAS"), "callback") == 0) {
    cblas_sgemm(102, 111, 111, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);
    return;
  }
  drift += 1;
  for (long j = 0; j < *n; ++j) {
    for (long i = 0; i < *m; ++i) c[j * *ldc + i] = drift;
  }
}
