// The one function from a finished sum to an element of C. Every kernel's store, the sum of the
// slices, the repair and the CPU's loops call it, and none of them can see alpha or beta.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/host_device.h"

namespace fastgemm {

// Stands for C's old value in a store that is only taken when there is none to read.
struct NoOldValue {};

class Transform {
 public:
  constexpr Transform() = default;  // leaves the sum as it is
  constexpr Transform(float alpha, float beta) : alpha_(alpha), beta_(beta) {}

  // If not, C may hold anything, and a store passes 0 or nothing as the old value.
  constexpr bool reads_c() const { return beta_ != 0; }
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

}  // namespace fastgemm
