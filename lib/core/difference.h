// Judges one answer to a product by another, element by element, on the CPU or on the GPU.
#pragma once

#include <cmath>
#include <numbers>

#include "core/norm_tolerance.h"

namespace fastgemm {

struct DifferenceSums {
  double worst = 0;  // of any element, as a share of what the error bound allows two valid answers
  NormSums in_norm;
};

class DifferenceJudge {
 public:
  explicit DifferenceJudge(const Problem& problem)
      : bound_(error_bound(problem.a.type, problem.c.type, problem.math, problem.k, problem.alpha)),
        tolerance_(problem.a.type, problem.c.type, problem.math, problem.k, problem.alpha),
        // Of two close sums, one may round to a 16-bit type's largest value and the other beyond
        // it.
        first_beyond_(size_of(problem.c.type) == 2
                          ? std::ldexp(2.0, std::ilogb(info_of(problem.c.type).largest))
                          : HUGE_VAL) {}

  constexpr const NormTolerance& tolerance() const { return tolerance_; }

  // `magnitude` and `least_drift` are as for NormTolerance.
  FASTGEMM_HOST_DEVICE void add(DifferenceSums& sums, double ours, double theirs, double magnitude,
                                double least_drift) const {
    // Nothing is promised once |A||B| overflows.
    if ((!std::isfinite(ours) && !std::isfinite(theirs)) || std::isinf(magnitude)) return;
    const double error = std::fabs(clamped(ours) - clamped(theirs));
    const double size = std::isfinite(theirs) ? theirs : ours;
    const double share = error == 0 ? 0 : error / (2 * bound_.at(magnitude, size));
    sums.worst = std::isnan(share) ? HUGE_VAL : std::fmax(sums.worst, share);
    // Both answers err. At worst their errors add, but in norm their squares do.
    const double allowed = std::numbers::sqrt2 * tolerance_.at(magnitude, size, least_drift);
    if (std::isfinite(error / allowed)) sums.in_norm.add(error, allowed, magnitude);
  }

 private:
  constexpr double clamped(double value) const {
    if (value > first_beyond_) return first_beyond_;
    return value < -first_beyond_ ? -first_beyond_ : value;
  }

  ErrorBound bound_;
  NormTolerance tolerance_;
  double first_beyond_;
};

// What the GPU finds about one thread's elements of a result.
struct GpuVerdict {
  DifferenceSums from_fma;   // beside plain FMA sums
  double squares = 0;        // of the other library's result
  double squares_apart = 0;  // of the difference from that
};
inline constexpr int kGpuVerdicts = 1 << 16;

}  // namespace fastgemm
