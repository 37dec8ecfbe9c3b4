/* A BLAS with a fault, chosen by BAD_BLAS: "drift" answers differently each time, and "callback"
 * passes its work to cblas_sgemm, which is fastgemm's. "zeros" and "tf32" spoil only the second
 * product, which is fastgemm's in `bench` and `compare`. All take only untransposed operands. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void cblas_sgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                 const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

static float keep_bits(float value, uint32_t mask) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + (~mask >> 1)) & mask;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

/* The bits of each input that this call uses. */
static uint32_t mask_for(const char* fault, float call) {
  if (call != 2) return UINT32_MAX;
  return strcmp(fault, "tf32") == 0 ? UINT32_MAX << 13 : 0;
}

void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc) {
  static float calls = 0;
  const char* const fault = getenv("BAD_BLAS");
  (void)transa, (void)transb;
  if (strcmp(fault, "callback") == 0) {
    cblas_sgemm(102, 111, 111, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);
    return;
  }
  if (*k > 1) calls += 1; /* not the calls with which fastgemm and `bench` try a BLAS */
  const uint32_t mask = mask_for(fault, calls);
  for (long j = 0; j < *n; ++j) {
    for (long i = 0; i < *m; ++i) {
      float sum = 0;
      for (long l = 0; l < *k; ++l)
        sum += keep_bits(a[l * *lda + i], mask) * keep_bits(b[j * *ldb + l], mask);
      float* const result = &c[j * *ldc + i];
      *result = strcmp(fault, "drift") == 0 && *k > 1
                    ? calls
                    : *alpha * sum + (*beta == 0 ? 0 : *beta * *result);
    }
  }
}
