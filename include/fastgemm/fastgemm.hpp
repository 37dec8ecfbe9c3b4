// The native interface with typed pointers: float, double, std::complex, __half and __nv_bfloat16
// pass without casts. C++17; needs no CUDA header.
#ifndef FASTGEMM_FASTGEMM_HPP
#define FASTGEMM_FASTGEMM_HPP

#include <fastgemm/fastgemm.h>

#include <complex>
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

// Scalar is the type of alpha and beta, and of a C that is wider than A and B.
template <fastgemm_type kType, class Wide>
struct Described {
  static constexpr fastgemm_type kValue = kType;
  using Scalar = Wide;
};

// clang-format off
template <class T> struct Element {
  static_assert(sizeof(T*) == 0, "fastgemm multiplies float, double, their std::complex, __half and __nv_bfloat16");
};
template <> struct Element<float> : Described<FASTGEMM_F32, float> {};
template <> struct Element<__half> : Described<FASTGEMM_F16, float> {};
template <> struct Element<__nv_bfloat16> : Described<FASTGEMM_BF16, float> {};
template <> struct Element<double> : Described<FASTGEMM_F64, double> {};
template <> struct Element<std::complex<float>> : Described<FASTGEMM_C32, std::complex<float>> {};
template <> struct Element<std::complex<double>> : Described<FASTGEMM_C64, std::complex<double>> {};
// clang-format on

template <class T>
using ScalarOf = typename Element<T>::Scalar;

template <class T>
constexpr fastgemm_type type_of() {
  return Element<T>::kValue;
}

template <class Input, class Output>
constexpr fastgemm_type output_type_of() {
  static_assert(std::is_same_v<Output, Input> || std::is_same_v<Output, ScalarOf<Input>>,
                "C holds the type of A and B, or float if that has 16 bits");
  return type_of<Output>();
}

}  // namespace detail

// Product i of `batch` starts i strides, in elements, into each operand.
template <class Input, class Output>
[[nodiscard]] fastgemm_status gemm_batched(
    fastgemm_layout layout, fastgemm_transpose transa, fastgemm_transpose transb, std::int64_t m,
    std::int64_t n, std::int64_t k, detail::ScalarOf<Input> alpha, const Input* a, std::int64_t lda,
    std::int64_t stride_a, const Input* b, std::int64_t ldb, std::int64_t stride_b,
    detail::ScalarOf<Input> beta, Output* c, std::int64_t ldc, std::int64_t stride_c,
    std::int64_t batch, const fastgemm_options& options = on_stream(nullptr)) {
  constexpr fastgemm_type kInput = detail::type_of<Input>();
  constexpr fastgemm_type kOutput = detail::output_type_of<Input, Output>();
  if constexpr (std::is_same_v<decltype(alpha), float>) {
    return fastgemm_gemm(kInput, kOutput, layout, transa, transb, m, n, k, alpha, a, lda, stride_a,
                         b, ldb, stride_b, beta, c, ldc, stride_c, batch, &options);
  } else {
    // clang-format off
    const fastgemm_product product{
        sizeof product, kInput, kOutput, layout, transa, transb, 0, batch == 0 ? 0 : m, n, k, batch,
        &alpha, &beta, a, lda, stride_a, b, ldb, stride_b, nullptr, 0, 0, c, ldc, stride_c,
        nullptr, 0, 0, 0};
    // clang-format on
    return fastgemm_matmul(&product, &options);
  }
}

// C = alpha * op(A) * op(B) + beta * C
template <class Input, class Output>
[[nodiscard]] fastgemm_status gemm(fastgemm_layout layout, fastgemm_transpose transa,
                                   fastgemm_transpose transb, std::int64_t m, std::int64_t n,
                                   std::int64_t k, detail::ScalarOf<Input> alpha, const Input* a,
                                   std::int64_t lda, const Input* b, std::int64_t ldb,
                                   detail::ScalarOf<Input> beta, Output* c, std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return gemm_batched(layout, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0,
                      1, options);
}

// The rest of Level 3, for float, double and their std::complex.

template <class T>
[[nodiscard]] fastgemm_status gemmt(fastgemm_layout layout, fastgemm_uplo uplo,
                                    fastgemm_transpose transa, fastgemm_transpose transb,
                                    std::int64_t n, std::int64_t k, detail::ScalarOf<T> alpha,
                                    const T* a, std::int64_t lda, const T* b, std::int64_t ldb,
                                    detail::ScalarOf<T> beta, T* c, std::int64_t ldc,
                                    const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_gemmt(detail::type_of<T>(), layout, uplo, transa, transb, n, k, &alpha, a, lda, b,
                        ldb, &beta, c, ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status syrk(fastgemm_layout layout, fastgemm_uplo uplo,
                                   fastgemm_transpose trans, std::int64_t n, std::int64_t k,
                                   detail::ScalarOf<T> alpha, const T* a, std::int64_t lda,
                                   detail::ScalarOf<T> beta, T* c, std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_syrk(detail::type_of<T>(), layout, uplo, trans, n, k, &alpha, a, lda, &beta, c,
                       ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status herk(fastgemm_layout layout, fastgemm_uplo uplo,
                                   fastgemm_transpose trans, std::int64_t n, std::int64_t k,
                                   double alpha, const T* a, std::int64_t lda, double beta, T* c,
                                   std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_herk(detail::type_of<T>(), layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc,
                       &options);
}

template <class T>
[[nodiscard]] fastgemm_status syr2k(fastgemm_layout layout, fastgemm_uplo uplo,
                                    fastgemm_transpose trans, std::int64_t n, std::int64_t k,
                                    detail::ScalarOf<T> alpha, const T* a, std::int64_t lda,
                                    const T* b, std::int64_t ldb, detail::ScalarOf<T> beta, T* c,
                                    std::int64_t ldc,
                                    const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_syr2k(detail::type_of<T>(), layout, uplo, trans, n, k, &alpha, a, lda, b, ldb,
                        &beta, c, ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status her2k(fastgemm_layout layout, fastgemm_uplo uplo,
                                    fastgemm_transpose trans, std::int64_t n, std::int64_t k,
                                    detail::ScalarOf<T> alpha, const T* a, std::int64_t lda,
                                    const T* b, std::int64_t ldb, double beta, T* c,
                                    std::int64_t ldc,
                                    const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_her2k(detail::type_of<T>(), layout, uplo, trans, n, k, &alpha, a, lda, b, ldb,
                        beta, c, ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status symm(fastgemm_layout layout, fastgemm_side side, fastgemm_uplo uplo,
                                   std::int64_t m, std::int64_t n, detail::ScalarOf<T> alpha,
                                   const T* a, std::int64_t lda, const T* b, std::int64_t ldb,
                                   detail::ScalarOf<T> beta, T* c, std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_symm(detail::type_of<T>(), layout, side, uplo, m, n, &alpha, a, lda, b, ldb,
                       &beta, c, ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status hemm(fastgemm_layout layout, fastgemm_side side, fastgemm_uplo uplo,
                                   std::int64_t m, std::int64_t n, detail::ScalarOf<T> alpha,
                                   const T* a, std::int64_t lda, const T* b, std::int64_t ldb,
                                   detail::ScalarOf<T> beta, T* c, std::int64_t ldc,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_hemm(detail::type_of<T>(), layout, side, uplo, m, n, &alpha, a, lda, b, ldb,
                       &beta, c, ldc, &options);
}

template <class T>
[[nodiscard]] fastgemm_status trmm(fastgemm_layout layout, fastgemm_side side, fastgemm_uplo uplo,
                                   fastgemm_transpose trans, fastgemm_diag diag, std::int64_t m,
                                   std::int64_t n, detail::ScalarOf<T> alpha, const T* a,
                                   std::int64_t lda, T* b, std::int64_t ldb,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_trmm(detail::type_of<T>(), layout, side, uplo, trans, diag, m, n, &alpha, a, lda,
                       b, ldb, &options);
}

template <class T>
[[nodiscard]] fastgemm_status trsm(fastgemm_layout layout, fastgemm_side side, fastgemm_uplo uplo,
                                   fastgemm_transpose trans, fastgemm_diag diag, std::int64_t m,
                                   std::int64_t n, detail::ScalarOf<T> alpha, const T* a,
                                   std::int64_t lda, T* b, std::int64_t ldb,
                                   const fastgemm_options& options = on_stream(nullptr)) {
  return fastgemm_trsm(detail::type_of<T>(), layout, side, uplo, trans, diag, m, n, &alpha, a, lda,
                       b, ldb, &options);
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
  const detail::ScalarOf<Input>* alpha = nullptr;
  const detail::ScalarOf<Input>* beta = nullptr;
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
