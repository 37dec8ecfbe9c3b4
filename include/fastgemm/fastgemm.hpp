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

template <class Input, class Output>
constexpr fastgemm_type output_type_of() {
  static_assert(std::is_same_v<Output, Input> || std::is_same_v<Output, float>,
                "C holds the type of A and B, or float");
  return type_of<Output>();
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
  return fastgemm_gemm(detail::type_of<Input>(), detail::output_type_of<Input, Output>(), layout,
                       transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c,
                       ldc, stride_c, batch, &options);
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

// A matrix, or a batch of them. T is const for an input.
template <class T>
struct Matrix {
  Matrix() = default;
  Matrix(T* first, std::int64_t leading, std::int64_t step = 0)
      : data(first), ld(leading), stride(step) {}
  // An array with a pointer for each product.
  Matrix(T* const* pointers, std::int64_t leading)
      : data(pointers), ld(leading), has_pointers(true) {}

  const void* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t stride = 0;
  bool has_pointers = false;
};

// As fastgemm_product: D = activation(alpha * op(A) * op(B) + beta * C + bias).
template <class Input, class Output = Input>
struct Product {
  fastgemm_layout layout = FASTGEMM_ROW_MAJOR;
  fastgemm_transpose transa = FASTGEMM_NO_TRANS;
  fastgemm_transpose transb = FASTGEMM_NO_TRANS;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  const float* alpha = nullptr;
  const float* beta = nullptr;
  Matrix<const Input> a{};
  Matrix<const Input> b{};
  Matrix<const Output> c{};
  Matrix<Output> d{};
  const Output* bias = nullptr;
  std::int64_t stride_bias = 0;
  fastgemm_bias_axis bias_axis = FASTGEMM_BIAS_PER_COLUMN;
  fastgemm_activation activation = FASTGEMM_NO_ACTIVATION;
};

template <class Input, class Output>
[[nodiscard]] fastgemm_status matmul(const Product<Input, Output>& product,
                                     const fastgemm_options& options = on_stream(nullptr)) {
  const auto& [layout, transa, transb, m, n, k, batch, alpha, beta, a, b, c, d, bias, stride_bias,
               bias_axis, activation] = product;
  const bool agree = a.has_pointers == d.has_pointers && b.has_pointers == d.has_pointers &&
                     (c.data == nullptr || c.has_pointers == d.has_pointers);
  // clang-format off
  const fastgemm_product plain{
      sizeof plain, detail::type_of<Input>(), detail::output_type_of<Input, Output>(), layout,
      transa, transb, agree ? int{d.has_pointers} : -1, batch == 0 ? 0 : m, n, k, batch, alpha, beta,
      a.data, a.ld, a.stride, b.data, b.ld, b.stride, c.data, c.ld, c.stride,
      const_cast<void*>(d.data), d.ld, d.stride, bias, stride_bias, bias_axis, activation};
  // clang-format on
  return fastgemm_matmul(&plain, &options);
}

}  // namespace fastgemm

#endif
