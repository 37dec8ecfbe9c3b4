// ssyrk, which NumPy calls for A @ A.T: one triangle of C = alpha * A * A' + beta * C.
#include <type_traits>

#include "blas_call.h"

namespace fastgemm {
namespace {

template <class Int>
void syrk(const Caller& caller, int layout, int uplo, int trans, Int n, Int k, float alpha,
          const float* a, Int lda, float beta, float* c, Int ldc) {
  Call call{caller.symbol(),
            FASTGEMM_F32,
            FASTGEMM_F32,
            layout,
            trans,
            0,
            0,
            caller.read(n),
            caller.read(k),
            alpha,
            a,
            caller.read(lda),
            nullptr,
            0,
            beta,
            c,
            caller.read(ldc)};
  call.letters = std::is_pointer_v<Int>;
  call.uplo = uplo;
  caller.serve("SSYRK ", call);
}

}  // namespace

#define CBLAS_SYRK(symbol, spelling)                                                         \
  FASTGEMM_SYMBOL symbol(int layout, int uplo, int trans, BlasInt n, BlasInt k, float alpha, \
                         const float* a, BlasInt lda, float beta, float* c, BlasInt ldc) {   \
    syrk(FASTGEMM_CALLER(spelling), layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc); \
  }

#define FORTRAN_SYRK(symbol, spelling)                                                        \
  FASTGEMM_SYMBOL symbol(const char* uplo, const char* trans, BlasInts n, BlasInts k,         \
                         const float* alpha, const float* a, BlasInts lda, const float* beta, \
                         float* c, BlasInts ldc) {                                            \
    syrk(FASTGEMM_CALLER(spelling), FASTGEMM_COL_MAJOR, *uplo, *trans, n, k, *alpha, a, lda,  \
         *beta, c, ldc);                                                                      \
  }

CBLAS_SYRK(cblas_ssyrk, plain)
CBLAS_SYRK(cblas_ssyrk64_, suffixed)
CBLAS_SYRK(cblas_ssyrk_64, suffixed)
CBLAS_SYRK(scipy_cblas_ssyrk64_, numpy)
CBLAS_SYRK(scipy_cblas_ssyrk, scipy)

FORTRAN_SYRK(ssyrk_, plain)
FORTRAN_SYRK(ssyrk_64_, suffixed)
FORTRAN_SYRK(ssyrk_64, suffixed)
FORTRAN_SYRK(scipy_ssyrk_64_, numpy)
FORTRAN_SYRK(scipy_ssyrk_, scipy)

}  // namespace fastgemm
