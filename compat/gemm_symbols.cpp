// The GEMM symbols of CBLAS and Fortran, in every spelling. Fortran's hidden string lengths are
// never read, since C callers leave them out.
#include "blas_call.h"

namespace fastgemm {
namespace {

struct Routine {
  const char* blas_name;
  fastgemm_type input;
  fastgemm_type output;
};

constexpr Routine kSgemm{"SGEMM ", FASTGEMM_F32, FASTGEMM_F32};
constexpr Routine kHgemm{"HGEMM ", FASTGEMM_F16, FASTGEMM_F16};
constexpr Routine kShgemm{"SHGEMM", FASTGEMM_F16, FASTGEMM_F32};
constexpr Routine kSbgemm{"SBGEMM", FASTGEMM_BF16, FASTGEMM_F32};

float scalar(float value) { return value; }
float scalar(std::uint16_t bits) { return widen(Half{bits}); }

template <class... Arguments>
void gemm(const Caller& caller, const Routine& routine, Arguments... arguments) {
  Call call = caller.gemm_call(routine.input, routine.output, arguments...);
  caller.serve(routine.blas_name, call);
}

}  // namespace

#define CBLAS_GEMM(symbol, spelling, routine, Scalar)                                           \
  FASTGEMM_SYMBOL symbol(int layout, int transa, int transb, BlasInt m, BlasInt n, BlasInt k,   \
                         Scalar alpha, const void* a, BlasInt lda, const void* b, BlasInt ldb,  \
                         Scalar beta, void* c, BlasInt ldc) {                                   \
    gemm(FASTGEMM_CALLER(spelling), routine, layout, transa, transb, m, n, k, scalar(alpha), a, \
         lda, b, ldb, scalar(beta), c, ldc);                                                    \
  }

#define FORTRAN_GEMM(symbol, spelling, routine, Scalar)                                            \
  FASTGEMM_SYMBOL symbol(const char* transa, const char* transb, BlasInts m, BlasInts n,           \
                         BlasInts k, const Scalar* alpha, const void* a, BlasInts lda,             \
                         const void* b, BlasInts ldb, const Scalar* beta, void* c, BlasInts ldc) { \
    gemm(FASTGEMM_CALLER(spelling), routine, FASTGEMM_COL_MAJOR, *transa, *transb, m, n, k,        \
         scalar(*alpha), a, lda, b, ldb, scalar(*beta), c, ldc);                                   \
  }

CBLAS_GEMM(cblas_sgemm, plain, kSgemm, float)
CBLAS_GEMM(cblas_sgemm64_, suffixed, kSgemm, float)
CBLAS_GEMM(cblas_sgemm_64, suffixed, kSgemm, float)
CBLAS_GEMM(scipy_cblas_sgemm64_, numpy, kSgemm, float)
CBLAS_GEMM(scipy_cblas_sgemm, scipy, kSgemm, float)

FORTRAN_GEMM(sgemm_, plain, kSgemm, float)
FORTRAN_GEMM(sgemm_64_, suffixed, kSgemm, float)
FORTRAN_GEMM(sgemm_64, suffixed, kSgemm, float)
FORTRAN_GEMM(scipy_sgemm_64_, numpy, kSgemm, float)
FORTRAN_GEMM(scipy_sgemm_, scipy, kSgemm, float)

CBLAS_GEMM(cblas_hgemm, plain, kHgemm, std::uint16_t)
CBLAS_GEMM(cblas_shgemm, plain, kShgemm, float)
CBLAS_GEMM(cblas_sbgemm, plain, kSbgemm, float)
CBLAS_GEMM(cblas_gemm_f16f16f32, plain, kShgemm, float)
CBLAS_GEMM(cblas_gemm_bf16bf16f32, plain, kSbgemm, float)

FORTRAN_GEMM(hgemm_, plain, kHgemm, std::uint16_t)
FORTRAN_GEMM(shgemm_, plain, kShgemm, float)
FORTRAN_GEMM(sbgemm_, plain, kSbgemm, float)

}  // namespace fastgemm
