// The bounds that docs/accuracy.md promises.
#pragma once

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

struct ErrorBound {
  double per_magnitude;  // of |alpha||A||B| + |beta||C|
  double per_result;
  double absolute;

  constexpr double at(double magnitude, double exact) const {
    return per_magnitude * magnitude + per_result * (exact < 0 ? -exact : exact) + absolute;
  }
};

constexpr ErrorBound error_bound(Element input, Element output, Math math, std::int64_t k,
                                 double alpha) {
  const auto terms = static_cast<double>(k);
  const double underflow = (terms * (alpha < 0 ? -alpha : alpha) + 2) * 0x1p-149;
  if (input == Element::f32 && math != Math::tf32) return {(terms + 2) * 0x1p-24, 0, underflow};
  // Tensor cores truncate where FMA rounds.
  const double summing = (terms + 2) * 0x1p-22;
  if (input == Element::f32) return {summing + 0x1p-10 + 0x1p-22, 0, underflow};
  if (output == Element::f32) return {summing, 0, underflow};
  return output == Element::f16 ? ErrorBound{summing, 0x1p-11, 0x1p-25}
                                : ErrorBound{summing, 0x1p-8, underflow + 0x1p-134};
}

}  // namespace fastgemm
