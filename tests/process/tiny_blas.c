/* A BLAS for single elements, whose integers are INT, under oneMKL's names. With STUB its sgemm_
 * does nothing, as in Julia's libblastrampoline. */
#include <stdint.h>

#ifndef INT
#define INT int32_t
#endif

int tiny_blas_calls = 0;

void saxpy_(void) {}

INT isamax_(const INT* n, const float* x, const INT* step) {
  (void)x, (void)step;
  return *n > 0 ? 2 : 0;
}

static void multiply(const INT* m, const INT* n, const float* a, const float* b, float* c) {
#ifdef STUB
  (void)m, (void)n, (void)a, (void)b, (void)c;
#else
  ++tiny_blas_calls;
  for (INT j = 0; j < *n; ++j) {
    for (INT i = 0; i < *m; ++i) c[j * *m + i] = a[i] * b[j];
  }
#endif
}

#define SGEMM(name)                                                                                \
  void name(const char* transa, const char* transb, const INT* m, const INT* n, const INT* k,      \
            const float* alpha, const float* a, const INT* lda, const float* b, const INT* ldb,    \
            const float* beta, float* c, const INT* ldc) {                                         \
    (void)transa, (void)transb, (void)k, (void)alpha, (void)lda, (void)ldb, (void)beta, (void)ldc; \
    multiply(m, n, a, b, c);                                                                       \
  }
SGEMM(sgemm_)
SGEMM(sgemm)
