// The one function from a finished sum to an element of C. Every kernel's store, the sum of the
// slices, the repair and the CPU's loops call it, and none of them can see alpha or beta. A fused
// product then adds its bias, and calls its activation.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/problem.h"

namespace fastgemm {

// Stands for C's old value in a store that is only taken when there is none to read.
struct NoOldValue {};

// factor * value + addend, for each type of sum.
template <class Real>
inline FASTGEMM_HOST_DEVICE Real multiply_add(Real factor, Real value, Real addend) {
  return std::fma(factor, value, addend);
}

template <class Real>
inline FASTGEMM_HOST_DEVICE Complex<Real> multiply_add(Complex<Real> factor, Complex<Real> value,
                                                       Complex<Real> addend) {
  return {std::fma(factor.re, value.re, std::fma(-factor.im, value.im, addend.re)),
          std::fma(factor.re, value.im, std::fma(factor.im, value.re, addend.im))};
}

template <class Sum>
class TransformOf {
 public:
  constexpr TransformOf() = default;  // leaves the sum as it is
  constexpr TransformOf(Scalar alpha, Scalar beta)
      : alpha_(alpha.as<Sum>()), beta_(beta.as<Sum>()) {}

  // If not, C may hold anything, and a store passes 0 or nothing as the old value.
  constexpr bool reads_c() const { return beta_ != Sum{}; }
  // If not, A and B may hold anything. Only a kernel that reads alpha on the GPU has to ask.
  constexpr bool reads_inputs() const { return alpha_ != Sum{}; }
  constexpr void set_alpha(Sum alpha) { alpha_ = alpha; }
  constexpr void set_beta(Sum beta) { beta_ = beta; }
  constexpr bool is_identity() const { return alpha_ == 1 && beta_ == 0; }

  template <class Old = NoOldValue>
  FASTGEMM_HOST_DEVICE Sum operator()(Sum sum, [[maybe_unused]] Old old = {}) const {
    if constexpr (std::is_same_v<Old, NoOldValue>) {
      return scaled(alpha_, sum);
    } else if constexpr (kIsComplex<Sum>) {
      const Sum kept = scaled(beta_, old);
      if (alpha_.im != 0) return multiply_add(alpha_, sum, kept);
      return {multiply_add(alpha_.re, sum.re, kept.re), multiply_add(alpha_.re, sum.im, kept.im)};
    } else {
      return multiply_add(alpha_, sum, scaled(beta_, old));
    }
  }

 private:
  // A real factor keeps the parts apart, so that an Inf in one makes no NaN in the other.
  static FASTGEMM_HOST_DEVICE Sum scaled(Sum factor, Sum value) {
    if constexpr (kIsComplex<Sum>) {
      return factor.im == 0 ? Sum{factor.re * value.re, factor.re * value.im}
                            : multiply_add(factor, value, Sum{});
    } else {
      return factor * value;
    }
  }

  Sum alpha_ = Scalar(1).as<Sum>();
  Sum beta_{};
};

using Transform = TransformOf<float>;

struct Relu {
  constexpr float operator()(float x) const { return x < 0 ? 0 : x; }  // a NaN stays one
};

// cuBLASLt's approximation, x (1 + tanh u) / 2. As x / (1 + exp(-2u)) it does not cancel.
struct Gelu {
  FASTGEMM_HOST_DEVICE float operator()(float x) const {
    const float exponent = x * (-1.5957691216F - 0.0713548163F * x * x);
#ifdef __CUDA_ARCH__
    return __fdividef(x, 1 + __expf(exponent));  // exact division is a call, which stalls wgmma
#else
    return x / (1 + std::exp(exponent));
#endif
  }
};

// Calls `body` with the activation's function, if there is one.
template <class Body>
constexpr void with_activation(Activation activation, Body body) {
  if (activation == Activation::relu) body(Relu{});
  if (activation == Activation::gelu) body(Gelu{});
}

}  // namespace fastgemm
