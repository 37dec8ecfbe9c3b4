// The GEMM symbols of CBLAS and Fortran. Fortran's hidden string lengths are never read, since C
// callers leave them out.
#include <fastgemm/blas.h>

#include "blas_call.h"

namespace {

struct Routine {
  const char* cblas_name;
  const char* fortran_name;
  const char* xerbla_name;
  fastgemm_type input;
  fastgemm_type output;
};

constexpr Routine kSgemm{"cblas_sgemm", "sgemm_", "SGEMM ", FASTGEMM_F32, FASTGEMM_F32};
constexpr Routine kHgemm{"cblas_hgemm", "hgemm_", "HGEMM ", FASTGEMM_F16, FASTGEMM_F16};
constexpr Routine kShgemm{"cblas_shgemm", "shgemm_", "SHGEMM", FASTGEMM_F16, FASTGEMM_F32};
constexpr Routine kSbgemm{"cblas_sbgemm", "sbgemm_", "SBGEMM", FASTGEMM_BF16, FASTGEMM_F32};

float scalar(float value) { return value; }
float scalar(uint16_t bits) { return fastgemm::widen(fastgemm::Half{bits}); }

template <class Scalar>
void cblas_gemm(const Routine& routine, int layout, int transa, int transb, int m, int n, int k,
                Scalar alpha, const void* a, int lda, const void* b, int ldb, Scalar beta, void* c,
                int ldc) {
  fastgemm::serve_blas(routine.xerbla_name,
                       {routine.cblas_name, routine.input, routine.output, layout, transa, transb,
                        m, n, k, scalar(alpha), a, lda, b, ldb, scalar(beta), c, ldc});
}

template <class Scalar>
void fortran_gemm(const Routine& routine, const char* transa, const char* transb, const int* m,
                  const int* n, const int* k, const Scalar* alpha, const void* a, const int* lda,
                  const void* b, const int* ldb, const Scalar* beta, void* c, const int* ldc) {
  fastgemm::Call call{routine.fortran_name,
                      routine.input,
                      routine.output,
                      FASTGEMM_COL_MAJOR,
                      *transa,
                      *transb,
                      *m,
                      *n,
                      *k,
                      scalar(*alpha),
                      a,
                      *lda,
                      b,
                      *ldb,
                      scalar(*beta),
                      c,
                      *ldc};
  call.letters = true;
  fastgemm::serve_blas(routine.xerbla_name, call);
}

}  // namespace

void cblas_sgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                 const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc) {
  cblas_gemm(kSgemm, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
            const float* beta, float* c, const int* ldc) {
  fortran_gemm(kSgemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_hgemm(int layout, int transa, int transb, int m, int n, int k, uint16_t alpha,
                 const uint16_t* a, int lda, const uint16_t* b, int ldb, uint16_t beta, uint16_t* c,
                 int ldc) {
  cblas_gemm(kHgemm, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void hgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
            const uint16_t* alpha, const uint16_t* a, const int* lda, const uint16_t* b,
            const int* ldb, const uint16_t* beta, uint16_t* c, const int* ldc) {
  fortran_gemm(kHgemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_shgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                  const uint16_t* a, int lda, const uint16_t* b, int ldb, float beta, float* c,
                  int ldc) {
  cblas_gemm(kShgemm, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void shgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
             const float* alpha, const uint16_t* a, const int* lda, const uint16_t* b,
             const int* ldb, const float* beta, float* c, const int* ldc) {
  fortran_gemm(kShgemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_sbgemm(int layout, int transa, int transb, int m, int n, int k, float alpha,
                  const uint16_t* a, int lda, const uint16_t* b, int ldb, float beta, float* c,
                  int ldc) {
  cblas_gemm(kSbgemm, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void sbgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
             const float* alpha, const uint16_t* a, const int* lda, const uint16_t* b,
             const int* ldb, const float* beta, float* c, const int* ldc) {
  fortran_gemm(kSbgemm, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
