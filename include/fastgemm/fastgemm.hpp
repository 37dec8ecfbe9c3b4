// The native interface with typed pointers: float, __half and __nv_bfloat16 pass without casts.
// C++17; needs no CUDA header.
#ifndef FASTGEMM_FASTGEMM_HPP
#define FASTGEMM_FASTGEMM_HPP

#include <fastgemm/fastgemm.h>

#include <cstdint>
#include <type_traits>

struct __half;         // NOLINT(bugprone-reserved-identifier): CUDA's name
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier): CUDA's name

namespace fastgemm {

// The defaults, on a given cudaStream_t.
inline fastgemm_options on_stream(void* stream) {
  fastgemm_options options{};
  options.size = sizeof options;
  options.stream = stream;
  return options;
}

namespace detail {

template <class T>
constexpr fastgemm_type type_of() {
  constexpr bool is_f16 = std::is_same_v<T, __half>;
  constexpr bool is_bf16 = std::is_same_v<T, __nv_bfloat16>;
  static_assert(is_f16 || is_bf16 || std::is_same_v<T, float>,
                "fastgemm multiplies float, __half and __nv_bfloat16");
  if (is_f16) return FASTGEMM_F16;
  return is_bf16 ? FASTGEMM_BF16 : FASTGEMM_F32;
}

}  // namespace detail

// Product i of `batch` starts i strides, in elements, into each operand.
template <class Input, class Output>
[[nodiscard]] fastgemm_status gemm_batched(fastgemm_layout layout, fastgemm_transpose transa,
                                           fastgemm_transpose transb, std::int64_t m,
                                           std::int64_t n, std::int64_t k, float alpha,
                                           const Input* a, std::int64_t lda, std::int64_t stride_a,
                                           const Input* b, std::int64_t ldb, std::int64_t stride_b,
                                           float beta, Output* c, std::int64_t ldc,
                                           std::int64_t stride_c, std::int64_t batch,
                                           const fastgemm_options& options = on_stream(nullptr)) {
  static_assert(std::is_same_v<Output, Input> || std::is_same_v<Output, float>,
                "C holds the type of A and B, or float");
  return fastgemm_gemm(detail::type_of<Input>(), detail::type_of<Output>(), layout, transa, transb,
                       m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c,
                       batch, &options);
}

// C = alpha * op(A) * op(B) + beta * C
template <class Input, class Output>
[[nodiscard]] fastgemm_status gemm(fastgemm_layout layout, fastgemm_transpose transa,
                                   fastgemm_transpose transb, std::int64_t m, std::int64_t n,
                                   std::int64_t k, float alpha, const Input* a, std::int64_t lda,
                                   const Input* b, std::int64_t ldb, float beta, Output* c,
                                   std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return gemm_batched(layout, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0,
                      1, options);
}

}  // namespace fastgemm

#endif
