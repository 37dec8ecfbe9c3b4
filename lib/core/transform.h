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

class Transform {
 public:
  constexpr Transform() = default;  // leaves the sum as it is
  constexpr Transform(float alpha, float beta) : alpha_(alpha), beta_(beta) {}

  // If not, C may hold anything, and a store passes 0 or nothing as the old value.
  constexpr bool reads_c() const { return beta_ != 0; }
  // If not, A and B may hold anything. Only a kernel that reads alpha on the card has to ask.
  constexpr bool reads_inputs() const { return alpha_ != 0; }
  constexpr void set_alpha(float alpha) { alpha_ = alpha; }
  constexpr void set_beta(float beta) { beta_ = beta; }
  constexpr bool is_identity() const { return alpha_ == 1 && beta_ == 0; }

  template <class Old = NoOldValue>
  FASTGEMM_HOST_DEVICE float operator()(float sum, [[maybe_unused]] Old old = {}) const {
    if constexpr (std::is_same_v<Old, NoOldValue>) {
      return alpha_ * sum;
    } else {
      return fmaf(alpha_, sum, beta_ * old);
    }
  }

 private:
  float alpha_ = 1;
  float beta_ = 0;
};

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
