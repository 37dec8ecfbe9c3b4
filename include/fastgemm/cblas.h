/* fastgemm's CBLAS routines. They are synchronous, and take host or device pointers.
 *
 * It can be included before or after the header of OpenBLAS, netlib, BLIS, ATLAS or oneMKL. For
 * that it brings in the one that it finds, and stands in for it where there is none. */
#ifndef FASTGEMM_CBLAS_H
#define FASTGEMM_CBLAS_H

#include <fastgemm/fastgemm.h>

#if defined(CBLAS_H) || defined(__MKL_CBLAS_H__) || defined(__GSL_CBLAS_H__)
#define FASTGEMM_SYSTEM_CBLAS
#elif __has_include(<mkl_cblas.h>)
#include <mkl_cblas.h>
#define CBLAS_H /* any other would declare the same names again */
#define FASTGEMM_SYSTEM_CBLAS
#endif

#ifdef __cplusplus
extern "C" { /* which ATLAS's header lacks */
#endif

#if !defined(FASTGEMM_SYSTEM_CBLAS) && __has_include(<cblas.h>)
#include <cblas.h>
#define FASTGEMM_SYSTEM_CBLAS
#endif

/* BLIS and ATLAS have only the enumerations' tags. */
#if defined(BLIS_EXPORT_BLAS) || defined(CBLAS_ENUM_DEFINED_H)
typedef enum CBLAS_ORDER CBLAS_LAYOUT;
typedef enum CBLAS_TRANSPOSE CBLAS_TRANSPOSE;
#endif

#ifndef FASTGEMM_SYSTEM_CBLAS
typedef enum CBLAS_LAYOUT { CblasRowMajor = 101, CblasColMajor = 102 } CBLAS_LAYOUT;
typedef enum CBLAS_TRANSPOSE {
  CblasNoTrans = 111,
  CblasTrans = 112,
  CblasConjTrans = 113
} CBLAS_TRANSPOSE;
typedef enum CBLAS_UPLO { CblasUpper = 121, CblasLower = 122 } CBLAS_UPLO;
typedef enum CBLAS_DIAG { CblasNonUnit = 131, CblasUnit = 132 } CBLAS_DIAG;
typedef enum CBLAS_SIDE { CblasLeft = 141, CblasRight = 142 } CBLAS_SIDE;
#define CBLAS_ORDER CBLAS_LAYOUT

void cblas_sgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n,
                 int k, float alpha, const float* a, int lda, const float* b, int ldb, float beta,
                 float* c, int ldc);
void cblas_dgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n,
                 int k, double alpha, const double* a, int lda, const double* b, int ldb,
                 double beta, double* c, int ldc);
void cblas_cgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n,
                 int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                 const void* beta, void* c, int ldc);
void cblas_zgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n,
                 int k, const void* alpha, const void* a, int lda, const void* b, int ldb,
                 const void* beta, void* c, int ldc);

/* T is the type of the matrices, and S that of a scalar. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FASTGEMM_RANK_K(name, T, S)                                                             \
  void name(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, S alpha, \
            const T* a, int lda, S beta, T* c, int ldc);
#define FASTGEMM_RANK_2K(name, T, S, Beta)                                                      \
  void name(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, int n, int k, S alpha, \
            const T* a, int lda, const T* b, int ldb, Beta beta, T* c, int ldc);
#define FASTGEMM_SYMM(name, T, S)                                                         \
  void name(CBLAS_LAYOUT layout, CBLAS_SIDE side, CBLAS_UPLO uplo, int m, int n, S alpha, \
            const T* a, int lda, const T* b, int ldb, S beta, T* c, int ldc);
#define FASTGEMM_TRIANGULAR(name, T, S)                                                   \
  void name(CBLAS_LAYOUT layout, CBLAS_SIDE side, CBLAS_UPLO uplo, CBLAS_TRANSPOSE trans, \
            CBLAS_DIAG diag, int m, int n, S alpha, const T* a, int lda, T* b, int ldb);
#define FASTGEMM_OF_ANY_TYPE(x, T, S)                                                       \
  FASTGEMM_RANK_K(cblas_##x##syrk, T, S)                                                    \
  FASTGEMM_RANK_2K(cblas_##x##syr2k, T, S, S)                                               \
  FASTGEMM_SYMM(cblas_##x##symm, T, S)                                                      \
  FASTGEMM_TRIANGULAR(cblas_##x##trmm, T, S)                                                \
  FASTGEMM_TRIANGULAR(cblas_##x##trsm, T, S)                                                \
  void cblas_##x##gemmt(CBLAS_LAYOUT layout, CBLAS_UPLO uplo, CBLAS_TRANSPOSE transa,       \
                        CBLAS_TRANSPOSE transb, int n, int k, S alpha, const T* a, int lda, \
                        const T* b, int ldb, S beta, T* c, int ldc);
#define FASTGEMM_OF_COMPLEX_TYPE(x, Real)                     \
  FASTGEMM_OF_ANY_TYPE(x, void, const void*)                  \
  FASTGEMM_RANK_K(cblas_##x##herk, void, Real)                \
  FASTGEMM_RANK_2K(cblas_##x##her2k, void, const void*, Real) \
  FASTGEMM_SYMM(cblas_##x##hemm, void, const void*)
/* NOLINTEND(bugprone-macro-parentheses) */
FASTGEMM_OF_ANY_TYPE(s, float, float)
FASTGEMM_OF_ANY_TYPE(d, double, double)
FASTGEMM_OF_COMPLEX_TYPE(c, float)
FASTGEMM_OF_COMPLEX_TYPE(z, double)
#endif

/* Some versions of the system's header declare the routines below, each with types of its own. So
 * ours go by other names, under which their integers are ints whatever BLAS the program links.
 * 16-bit values travel as their bits. oneMKL's own declarations suit fastgemm, and stay. */
#define cblas_shgemm fastgemm_cblas_shgemm
#define cblas_sbgemm fastgemm_cblas_sbgemm
#ifndef __MKL_CBLAS_H__
#define cblas_hgemm fastgemm_cblas_hgemm
#define cblas_sgemm_batch fastgemm_cblas_sgemm_batch
#define cblas_sgemm_batch_strided fastgemm_cblas_sgemm_batch_strided
#endif

/* FP16 throughout, with oneMKL's ABI: alpha and beta are bits too, so 1.0 is 0x3c00. */
void fastgemm_cblas_hgemm(fastgemm_layout layout, fastgemm_transpose transa,
                          fastgemm_transpose transb, int m, int n, int k, fastgemm_half alpha,
                          const fastgemm_half* a, int lda, const fastgemm_half* b, int ldb,
                          fastgemm_half beta, fastgemm_half* c, int ldc);

/* FP16 inputs and an FP32 result, as in OpenBLAS. */
void fastgemm_cblas_shgemm(fastgemm_layout layout, fastgemm_transpose transa,
                           fastgemm_transpose transb, int m, int n, int k, float alpha,
                           const fastgemm_half* a, int lda, const fastgemm_half* b, int ldb,
                           float beta, float* c, int ldc);

/* bfloat16 inputs and an FP32 result, as in OpenBLAS. */
void fastgemm_cblas_sbgemm(fastgemm_layout layout, fastgemm_transpose transa,
                           fastgemm_transpose transb, int m, int n, int k, float alpha,
                           const uint16_t* a, int lda, const uint16_t* b, int ldb, float beta,
                           float* c, int ldc);

/* Batches, as in oneMKL. a, b and c hold a pointer for each product; the other arrays hold a value
 * for each group. */
void fastgemm_cblas_sgemm_batch(fastgemm_layout layout, const enum CBLAS_TRANSPOSE* transa,
                                const enum CBLAS_TRANSPOSE* transb, const int* m, const int* n,
                                const int* k, const float* alpha, const float** a, const int* lda,
                                const float** b, const int* ldb, const float* beta, float** c,
                                const int* ldc, int group_count, const int* group_size);
void fastgemm_cblas_sgemm_batch_strided(fastgemm_layout layout, fastgemm_transpose transa,
                                        fastgemm_transpose transb, int m, int n, int k, float alpha,
                                        const float* a, int lda, int stride_a, const float* b,
                                        int ldb, int stride_b, float beta, float* c, int ldc,
                                        int stride_c, int batch);

#ifdef __cplusplus
}
#endif

#endif
