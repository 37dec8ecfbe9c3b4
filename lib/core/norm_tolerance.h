// A limit on a result's error in norm. The worst-case bound grows with k |A||B|, so at long k it
// admits even a result of zeros. This tolerance allows only what sums really lose, in any usual
// order.
//
// Each addition errs in proportion to the partial sum. Where those errors are independent, or the
// partial sums wander as a random walk does, they total less than sqrt(k) / 2 roundings of |A||B|.
// They can reach k roundings only of the drift: the part of the sum that builds up steadily.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/error_bound.h"
#include "core/integer.h"

namespace fastgemm {

class NormTolerance {
 public:
  NormTolerance(Element input, Element output, Math math, std::int64_t k, Scalar alpha)
      : random_(error_bound(input, output, math, k, alpha)) {
    // For the first and last roundings, and for splitting the inputs.
    constexpr double kFixedRoundings = 8;
    // Sums of normal terms pass 4 |A||B| / sqrt(k) in 1% of the elements.
    constexpr double kChanceFactor = 4;
    const auto terms = static_cast<double>(count_terms(input, k));
    const double rounding = rounding_of_sums(input, math);
    random_.per_magnitude += (kFixedRoundings + std::sqrt(terms) / 2 - (terms + 2)) * rounding;
    per_drift_ = terms * rounding;
    chance_ = kChanceFactor / std::sqrt(k == 0 ? 1 : terms);
  }

  static constexpr std::int64_t chunks_of(std::int64_t k) {
    constexpr std::int64_t kUsualChunk = 64;
    constexpr std::int64_t kMostChunks = 16;
    return least(ceil_div(k, kUsualChunk), kMostChunks);
  }

  // The drift that shows when k is cut into `chunks`, whose sums' sizes add up to `total`.
  FASTGEMM_HOST_DEVICE double drift(double magnitude, double total, std::int64_t chunks) const {
    return beyond(total, chance_ * std::sqrt(static_cast<double>(chunks)) * magnitude);
  }

  // The error that is allowed to a typical element. `magnitude` is as in ErrorBound.
  constexpr double at(double magnitude, double exact, double least_drift = 0) const {
    const double shown = beyond(exact < 0 ? -exact : exact, chance_ * magnitude);
    return random_.at(magnitude, exact) + per_drift_ * (shown > least_drift ? shown : least_drift);
  }

 private:
  static constexpr double beyond(double size, double limit) {
    return size > limit ? size - limit : 0;
  }

  ErrorBound random_;
  double per_drift_;
  double chance_;
};

// The root mean square of the elements' errors, each over what the tolerance allows it. Unlike the
// plain norm, it does not let a few large elements, such as a Gram matrix's diagonal, hide the
// others.
struct NormSums {
  double squares = 0;
  double count = 0;

  constexpr void add(double error, double allowed, double magnitude) {
    if (error == 0 && magnitude == 0) return;  // an element with no terms would only dilute it
    squares += error / allowed * (error / allowed);
    count += 1;
  }

  // Above 1, the result is wrong.
  double share() const { return squares == 0 ? 0 : std::sqrt(squares / count); }
};

}  // namespace fastgemm
