/* Calls each routine of fastgemm/cblas.h, as C or C++, with a system's cblas.h on either side. */
#ifdef SYSTEM_HEADER_FIRST
#ifdef __cplusplus
extern "C" { /* for ATLAS */
#endif
#include SYSTEM_HEADER_FIRST
#ifdef __cplusplus
}
#endif
#endif
#include <fastgemm/cblas.h>
#ifdef SYSTEM_HEADER_LAST
#include SYSTEM_HEADER_LAST
#endif

int main(void) {
  const CBLAS_LAYOUT layout = CblasColMajor;
  const CBLAS_TRANSPOSE as_is = CblasNoTrans;
  const float three = 3;
  const fastgemm_half half_one = 0x3c00;
  const fastgemm_half half_three = 0x4200;
  const fastgemm_half half_nine = 0x4880;
  const uint16_t bfloat_three = 0x4040;
  fastgemm_half half = 0;
  float sum = 0;

  cblas_hgemm(layout, as_is, as_is, 1, 1, 1, half_one, &half_three, 1, &half_three, 1, 0, &half, 1);
  cblas_sgemm(layout, as_is, as_is, 1, 1, 1, 1, &three, 1, &three, 1, 1, &sum, 1);
  cblas_shgemm(layout, as_is, as_is, 1, 1, 1, 10, &half_three, 1, &half_three, 1, 1, &sum, 1);
  cblas_sbgemm(layout, as_is, as_is, 1, 1, 1, 100, &bfloat_three, 1, &bfloat_three, 1, 1, &sum, 1);
  cblas_ssyrk(layout, CblasUpper, as_is, 1, 1, 1000, &three, 1, 1, &sum, 1);

  const int ones[] = {1, -1}; /* read as 64 bits, the first would be negative */
  const float* input = &three;
  float results[2] = {1, 2};
  float* result = results;
  cblas_sgemm_batch(layout, &as_is, &as_is, ones, ones, ones, &three, &input, ones, &input, ones,
                    &three, &result, ones, 1, ones);
  cblas_sgemm_batch_strided(layout, as_is, as_is, 1, 1, 1, 1, &three, 1, 0, &three, 1, 0, 1,
                            results, 1, 1, 2);
  return half == half_nine && sum == 9999 && results[0] == 39 && results[1] == 11 ? 0 : 1;
}
