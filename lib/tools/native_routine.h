// Calls the function of fastgemm.h for any routine but gemm.
#pragma once

#include "core/call.h"

namespace fastgemm {

// `x` holds the arguments as their caller spells them. Its C is the B of a trmm or a trsm.
inline fastgemm_status call_native_routine(const Call& x, const fastgemm_options& options) {
  return with_type(static_cast<Element>(x.input), [&]<class T>(T /*type*/) {
    const auto alpha = x.alpha.as<SumOf<T>>();
    const auto beta = x.beta.as<SumOf<T>>();
    const auto call = [&](auto* routine, auto... arguments) {
      return routine(x.input, x.layout, arguments..., x.c, x.ldc, &options);
    };
    switch (x.signature) {
      case Signature::GEMM:
        break;
      case Signature::GEMMT:
        return call(fastgemm_gemmt, x.uplo, x.transa, x.transb, x.n, x.k, &alpha, x.a, x.lda, x.b,
                    x.ldb, &beta);
      case Signature::SYRK:
        return call(fastgemm_syrk, x.uplo, x.transa, x.n, x.k, &alpha, x.a, x.lda, &beta);
      case Signature::HERK:
        return call(fastgemm_herk, x.uplo, x.transa, x.n, x.k, x.alpha.re, x.a, x.lda, x.beta.re);
      case Signature::SYR2K:
        return call(fastgemm_syr2k, x.uplo, x.transa, x.n, x.k, &alpha, x.a, x.lda, x.b, x.ldb,
                    &beta);
      case Signature::HER2K:
        return call(fastgemm_her2k, x.uplo, x.transa, x.n, x.k, &alpha, x.a, x.lda, x.b, x.ldb,
                    x.beta.re);
      case Signature::SYMM:
      case Signature::HEMM:
        return call(x.signature == Signature::SYMM ? fastgemm_symm : fastgemm_hemm, x.side, x.uplo,
                    x.m, x.n, &alpha, x.a, x.lda, x.b, x.ldb, &beta);
      case Signature::TRMM:
      case Signature::TRSM:
        return call(x.signature == Signature::TRMM ? fastgemm_trmm : fastgemm_trsm, x.side, x.uplo,
                    x.transa, x.diag, x.m, x.n, &alpha, x.a, x.lda);
    }
    return fastgemm_status{FASTGEMM_NOT_SUPPORTED};
  });
}

}  // namespace fastgemm
