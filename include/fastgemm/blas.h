/* The BLAS routines as the library defines them, with plain ints so that any value can be checked.
 * That clashes with every cblas.h, so this is not installed: programs use fastgemm/cblas.h. */
#ifndef FASTGEMM_BLAS_H
#define FASTGEMM_BLAS_H

#include <fastgemm/fastgemm.h>

#ifdef __cplusplus
extern "C" {
#endif

FASTGEMM_API void cblas_sgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                              const float* a, int lda, const float* b, int ldb, float beta,
                              float* c, int ldc);
FASTGEMM_API void sgemm_(const char* transa, const char* transb, const int* m, const int* n,
                         const int* k, const float* alpha, const float* a, const int* lda,
                         const float* b, const int* ldb, const float* beta, float* c,
                         const int* ldc);

/* FP16 throughout, with oneMKL's ABI: alpha and beta are integers that hold a half's bits. */
FASTGEMM_API void cblas_hgemm(int layout, int transa, int transb, int m, int n, int k,
                              uint16_t alpha, const uint16_t* a, int lda, const uint16_t* b,
                              int ldb, uint16_t beta, uint16_t* c, int ldc);
FASTGEMM_API void hgemm_(const char* transa, const char* transb, const int* m, const int* n,
                         const int* k, const uint16_t* alpha, const uint16_t* a, const int* lda,
                         const uint16_t* b, const int* ldb, const uint16_t* beta, uint16_t* c,
                         const int* ldc);

/* FP16 inputs and an FP32 result, as in OpenBLAS. */
FASTGEMM_API void cblas_shgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                               const uint16_t* a, int lda, const uint16_t* b, int ldb, float beta,
                               float* c, int ldc);
FASTGEMM_API void shgemm_(const char* transa, const char* transb, const int* m, const int* n,
                          const int* k, const float* alpha, const uint16_t* a, const int* lda,
                          const uint16_t* b, const int* ldb, const float* beta, float* c,
                          const int* ldc);

/* bfloat16 inputs and an FP32 result, as in OpenBLAS. */
FASTGEMM_API void cblas_sbgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                               const uint16_t* a, int lda, const uint16_t* b, int ldb, float beta,
                               float* c, int ldc);
FASTGEMM_API void sbgemm_(const char* transa, const char* transb, const int* m, const int* n,
                          const int* k, const float* alpha, const uint16_t* a, const int* lda,
                          const uint16_t* b, const int* ldb, const float* beta, float* c,
                          const int* ldc);

/* oneMKL's names for cblas_shgemm and cblas_sbgemm. */
FASTGEMM_API void cblas_gemm_f16f16f32(int layout, int transa, int transb, int m, int n, int k,
                                       float alpha, const uint16_t* a, int lda, const uint16_t* b,
                                       int ldb, float beta, float* c, int ldc);
FASTGEMM_API void cblas_gemm_bf16bf16f32(int layout, int transa, int transb, int m, int n, int k,
                                         float alpha, const uint16_t* a, int lda, const uint16_t* b,
                                         int ldb, float beta, float* c, int ldc);

/* One triangle of C = alpha * op(A) * op(A)' + beta * C. uplo is 121 (upper) or 122 (lower). */
FASTGEMM_API void cblas_ssyrk(int layout, int uplo, int trans, int n, int k, float alpha,
                              const float* a, int lda, float beta, float* c, int ldc);
FASTGEMM_API void ssyrk_(const char* uplo, const char* trans, const int* n, const int* k,
                         const float* alpha, const float* a, const int* lda, const float* beta,
                         float* c, const int* ldc);

/* Batches, as in oneMKL. a, b and c hold a pointer for each product; the other arrays hold a value
 * for each group. */
FASTGEMM_API void cblas_sgemm_batch(int layout, const int* transa, const int* transb, const int* m,
                                    const int* n, const int* k, const float* alpha, const float** a,
                                    const int* lda, const float** b, const int* ldb,
                                    const float* beta, float** c, const int* ldc, int group_count,
                                    const int* group_size);
FASTGEMM_API void cblas_sgemm_batch_strided(int layout, int transa, int transb, int m, int n, int k,
                                            float alpha, const float* a, int lda, int stride_a,
                                            const float* b, int ldb, int stride_b, float beta,
                                            float* c, int ldc, int stride_c, int batch);

#ifdef __cplusplus
}
#endif

#endif
