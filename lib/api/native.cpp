// The entry points of fastgemm.h.
#include <fastgemm/fastgemm.h>

#include "api/entry.h"
#include "core/per_thread.h"
#include "core/scopes.h"
#include "core/stack.h"
#include "core/unaligned.h"
#include "diagnostics/info.h"

namespace {

using fastgemm::refuse_null_scalar;
using fastgemm::run_native;

fastgemm_status run_typed(const char* routine, fastgemm_type type, fastgemm_layout layout,
                          fastgemm_transpose transa, fastgemm_transpose transb, int64_t m,
                          int64_t n, int64_t k, fastgemm::Scalar alpha, const void* a, int64_t lda,
                          const void* b, int64_t ldb, fastgemm::Scalar beta, void* c, int64_t ldc,
                          const fastgemm_options* options) {
  return run_native({.routine = routine,
                     .input = type,
                     .output = type,
                     .layout = layout,
                     .transa = transa,
                     .transb = transb,
                     .m = m,
                     .n = n,
                     .k = k,
                     .alpha = alpha,
                     .a = a,
                     .lda = lda,
                     .b = b,
                     .ldb = ldb,
                     .beta = beta,
                     .c = c,
                     .ldc = ldc},
                    options);
}

}  // namespace

fastgemm_status fastgemm_sgemm(fastgemm_layout layout, fastgemm_transpose transa,
                               fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                               float alpha, const float* a, int64_t lda, const float* b,
                               int64_t ldb, float beta, float* c, int64_t ldc,
                               const fastgemm_options* options) {
  return run_typed(__func__, FASTGEMM_F32, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb,
                   beta, c, ldc, options);
}

fastgemm_status fastgemm_hgemm(fastgemm_layout layout, fastgemm_transpose transa,
                               fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                               float alpha, const fastgemm_half* a, int64_t lda,
                               const fastgemm_half* b, int64_t ldb, float beta, fastgemm_half* c,
                               int64_t ldc, const fastgemm_options* options) {
  return run_typed(__func__, FASTGEMM_F16, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb,
                   beta, c, ldc, options);
}

fastgemm_status fastgemm_dgemm(fastgemm_layout layout, fastgemm_transpose transa,
                               fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                               double alpha, const double* a, int64_t lda, const double* b,
                               int64_t ldb, double beta, double* c, int64_t ldc,
                               const fastgemm_options* options) {
  return run_typed(__func__, FASTGEMM_F64, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb,
                   beta, c, ldc, options);
}

fastgemm_status fastgemm_cgemm(fastgemm_layout layout, fastgemm_transpose transa,
                               fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* a, int64_t lda, const void* b,
                               int64_t ldb, const void* beta, void* c, int64_t ldc,
                               const fastgemm_options* options) {
  if (alpha == nullptr || beta == nullptr) return refuse_null_scalar(__func__);
  const auto read = fastgemm::load_element<fastgemm::Complex<float>>;
  return run_typed(__func__, FASTGEMM_C32, layout, transa, transb, m, n, k, read(alpha, 0), a, lda,
                   b, ldb, read(beta, 0), c, ldc, options);
}

fastgemm_status fastgemm_zgemm(fastgemm_layout layout, fastgemm_transpose transa,
                               fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* a, int64_t lda, const void* b,
                               int64_t ldb, const void* beta, void* c, int64_t ldc,
                               const fastgemm_options* options) {
  if (alpha == nullptr || beta == nullptr) return refuse_null_scalar(__func__);
  const auto read = fastgemm::load_element<fastgemm::Complex<double>>;
  return run_typed(__func__, FASTGEMM_C64, layout, transa, transb, m, n, k, read(alpha, 0), a, lda,
                   b, ldb, read(beta, 0), c, ldc, options);
}

fastgemm_status fastgemm_gemm(fastgemm_type input, fastgemm_type output, fastgemm_layout layout,
                              fastgemm_transpose transa, fastgemm_transpose transb, int64_t m,
                              int64_t n, int64_t k, float alpha, const void* a, int64_t lda,
                              int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b,
                              float beta, void* c, int64_t ldc, int64_t stride_c, int64_t batch,
                              const fastgemm_options* options) {
  return run_native({.routine = "fastgemm_gemm",
                     .input = input,
                     .output = output,
                     .layout = layout,
                     .transa = transa,
                     .transb = transb,
                     .m = m,
                     .n = n,
                     .k = k,
                     .alpha = alpha,
                     .a = a,
                     .lda = lda,
                     .b = b,
                     .ldb = ldb,
                     .beta = beta,
                     .c = c,
                     .ldc = ldc,
                     .stride_a = stride_a,
                     .stride_b = stride_b,
                     .stride_c = stride_c,
                     .batch = batch},
                    options);
}

fastgemm_status fastgemm_workspace_size(fastgemm_type input, fastgemm_type output,
                                        fastgemm_layout layout, fastgemm_transpose transa,
                                        fastgemm_transpose transb, int64_t m, int64_t n, int64_t k,
                                        const void* a, int64_t lda, int64_t stride_a, const void* b,
                                        int64_t ldb, int64_t stride_b, const void* c, int64_t ldc,
                                        int64_t stride_c, int64_t batch,
                                        const fastgemm_options* options, size_t* bytes) {
  const auto or_aligned = [](const void* pointer) {
    alignas(256) static std::byte aligned;
    return pointer != nullptr ? const_cast<void*>(pointer) : &aligned;
  };
  return fastgemm::size_workspace({.routine = "fastgemm_workspace_size",
                                   .input = input,
                                   .output = output,
                                   .layout = layout,
                                   .transa = transa,
                                   .transb = transb,
                                   .m = m,
                                   .n = n,
                                   .k = k,
                                   .a = or_aligned(a),
                                   .lda = lda,
                                   .b = or_aligned(b),
                                   .ldb = ldb,
                                   .c = or_aligned(c),
                                   .ldc = ldc,
                                   .stride_a = stride_a,
                                   .stride_b = stride_b,
                                   .stride_c = stride_c,
                                   .batch = batch},
                                  options, bytes)
      .status;
}

fastgemm_status fastgemm_last_status() { return fastgemm::last_outcome().status; }

const char* fastgemm_last_error() { return fastgemm::last_outcome().message; }

const char* fastgemm_last_kernel() { return fastgemm::last_outcome().kernel; }

const char* fastgemm_version() { return FASTGEMM_VERSION; }

const char* fastgemm_info() {
  static constinit fastgemm::PerThread<std::string> texts;
  const char* result = "fastgemm: out of host memory\n";
  const fastgemm::CallScope scope;
  fastgemm::with_large_stack([&] {
    try {
      if (std::string* const text = texts.get()) result = (*text = fastgemm::info_text()).c_str();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the result says so
    }
  });
  return result;
}
