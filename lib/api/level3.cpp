// The entry points of fastgemm.h for the routines other than gemm.
#include <fastgemm/fastgemm.h>

#include "api/entry.h"
#include "core/unaligned.h"

namespace {

using fastgemm::Scalar;
using fastgemm::Signature;

std::optional<Scalar> read(double scalar, fastgemm_type /*type*/) { return scalar; }

std::optional<Scalar> read(const void* scalar, fastgemm_type type) {
  if (scalar == nullptr) return std::nullopt;
  const bool is_known = type >= 0 && type < std::ssize(fastgemm::kElements);  // or it is refused
  return is_known ? load_scalar(scalar, static_cast<fastgemm::Element>(type)) : 0;
}

template <class Alpha, class Beta>
fastgemm_status run(fastgemm::Call call, Alpha alpha, Beta beta, const fastgemm_options* options) {
  const std::optional<Scalar> given_alpha = read(alpha, call.input);
  const std::optional<Scalar> given_beta = read(beta, call.input);
  if (!given_alpha || !given_beta) return fastgemm::refuse_null_scalar(call.routine);
  call.output = call.input;
  call.alpha = *given_alpha;
  call.beta = *given_beta;
  as_product(call);
  return run_native(call, options);
}

}  // namespace

fastgemm_status fastgemm_gemmt(fastgemm_type type, fastgemm_layout layout, fastgemm_uplo uplo,
                               fastgemm_transpose transa, fastgemm_transpose transb, int64_t n,
                               int64_t k, const void* alpha, const void* a, int64_t lda,
                               const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc,
                               const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::GEMMT,
              .input = type,
              .layout = layout,
              .transa = transa,
              .transb = transb,
              .n = n,
              .k = k,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .c = c,
              .ldc = ldc,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_syrk(fastgemm_type type, fastgemm_layout layout, fastgemm_uplo uplo,
                              fastgemm_transpose trans, int64_t n, int64_t k, const void* alpha,
                              const void* a, int64_t lda, const void* beta, void* c, int64_t ldc,
                              const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::SYRK,
              .input = type,
              .layout = layout,
              .transa = trans,
              .n = n,
              .k = k,
              .a = a,
              .lda = lda,
              .c = c,
              .ldc = ldc,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_herk(fastgemm_type type, fastgemm_layout layout, fastgemm_uplo uplo,
                              fastgemm_transpose trans, int64_t n, int64_t k, double alpha,
                              const void* a, int64_t lda, double beta, void* c, int64_t ldc,
                              const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::HERK,
              .input = type,
              .layout = layout,
              .transa = trans,
              .n = n,
              .k = k,
              .a = a,
              .lda = lda,
              .c = c,
              .ldc = ldc,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_syr2k(fastgemm_type type, fastgemm_layout layout, fastgemm_uplo uplo,
                               fastgemm_transpose trans, int64_t n, int64_t k, const void* alpha,
                               const void* a, int64_t lda, const void* b, int64_t ldb,
                               const void* beta, void* c, int64_t ldc,
                               const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::SYR2K,
              .input = type,
              .layout = layout,
              .transa = trans,
              .n = n,
              .k = k,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .c = c,
              .ldc = ldc,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_her2k(fastgemm_type type, fastgemm_layout layout, fastgemm_uplo uplo,
                               fastgemm_transpose trans, int64_t n, int64_t k, const void* alpha,
                               const void* a, int64_t lda, const void* b, int64_t ldb, double beta,
                               void* c, int64_t ldc, const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::HER2K,
              .input = type,
              .layout = layout,
              .transa = trans,
              .n = n,
              .k = k,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .c = c,
              .ldc = ldc,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_symm(fastgemm_type type, fastgemm_layout layout, fastgemm_side side,
                              fastgemm_uplo uplo, int64_t m, int64_t n, const void* alpha,
                              const void* a, int64_t lda, const void* b, int64_t ldb,
                              const void* beta, void* c, int64_t ldc,
                              const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::SYMM,
              .input = type,
              .layout = layout,
              .m = m,
              .n = n,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .c = c,
              .ldc = ldc,
              .side = side,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_hemm(fastgemm_type type, fastgemm_layout layout, fastgemm_side side,
                              fastgemm_uplo uplo, int64_t m, int64_t n, const void* alpha,
                              const void* a, int64_t lda, const void* b, int64_t ldb,
                              const void* beta, void* c, int64_t ldc,
                              const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::HEMM,
              .input = type,
              .layout = layout,
              .m = m,
              .n = n,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .c = c,
              .ldc = ldc,
              .side = side,
              .uplo = uplo},
             alpha, beta, options);
}

fastgemm_status fastgemm_trmm(fastgemm_type type, fastgemm_layout layout, fastgemm_side side,
                              fastgemm_uplo uplo, fastgemm_transpose trans, fastgemm_diag diag,
                              int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda,
                              void* b, int64_t ldb, const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::TRMM,
              .input = type,
              .layout = layout,
              .transa = trans,
              .m = m,
              .n = n,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .side = side,
              .uplo = uplo,
              .diag = diag},
             alpha, 0.0, options);
}

fastgemm_status fastgemm_trsm(fastgemm_type type, fastgemm_layout layout, fastgemm_side side,
                              fastgemm_uplo uplo, fastgemm_transpose trans, fastgemm_diag diag,
                              int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda,
                              void* b, int64_t ldb, const fastgemm_options* options) {
  return run({.routine = __func__,
              .signature = Signature::TRSM,
              .input = type,
              .layout = layout,
              .transa = trans,
              .m = m,
              .n = n,
              .a = a,
              .lda = lda,
              .b = b,
              .ldb = ldb,
              .side = side,
              .uplo = uplo,
              .diag = diag},
             alpha, 0.0, options);
}
