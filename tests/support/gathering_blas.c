/* A BLAS that is right, except that it reaches 16 neighbouring columns of C through 32-bit offsets,
 * as OpenBLAS's small kernels for AVX-512 do. */
#include <stdint.h>

void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc) {
  for (long j = 0; j < *n; ++j) {
    float* const column = c + j / 16 * 16 * *ldc + (int32_t)(j % 16 * *ldc);
    for (long i = 0; i < *m; ++i) {
      float sum = 0;
      for (long l = 0; l < *k; ++l) {
        sum += a[*transa == 'N' ? l * *lda + i : i * *lda + l] *
               b[*transb == 'N' ? j * *ldb + l : l * *ldb + j];
      }
      column[i] = *alpha * sum + (*beta == 0 ? 0 : *beta * column[i]);
    }
  }
}
