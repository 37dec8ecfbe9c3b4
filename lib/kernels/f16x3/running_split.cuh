// Splits a row in registers as it streams past, for the kernel that has no pre-pass for A.
//
// The row's peak is not known in advance, so each stretch of k gets a scale of its own. Four
// neighbouring lanes hold a row between them: of every 8 k, each has two neighbours.
#pragma once

#include "kernels/f16x3/arithmetic.cuh"

namespace fastgemm {

template <int kStretch>
class RunningSplit {
 public:
  static constexpr int kCount = kStretch / 4;

  // A row past the operand's edge may hold anything, and need not be split accurately.
  explicit FASTGEMM_DEVICE RunningSplit(bool exists) : exists_(exists) {}

  // Where in the stretch this lane's value number `index` lies.
  static FASTGEMM_DEVICE int depth_of(int index) {
    return index / 2 * 8 + lane_index() % 4 * 2 + index % 2;
  }

  // Splits this lane's share of a stretch.
  FASTGEMM_DEVICE void split(const float (&values)[kCount], SplitPair (&pairs)[kCount / 2]) {
    const float lanes_peak = peak_or_nan_of(values);
    if (lanes_peak == 0 && only_ == kNone) fractions_ |= kStartsEmpty;
    if (lanes_peak != 0) only_ = only_ == kNone ? kJustSeen : kSeveral;
    const float peak = across_row(lanes_peak, ptx::max_or_nan);
    peak_ = ptx::max_or_nan(peak_, peak);
    // Clamped, so that the unscaled sums stay in range. Smaller values then count as loss, and
    // larger ones become Inf; either way the guard marks what they reach.
    exponent_ = __float_as_uint(fminf(fmaxf(peak, 0x1p-60F), 0x1p60F)) & kInfinityBits;
    split_values(values, scale(), pairs);
    fractions_ |= __float_as_uint(fmaf(fabsf(values[0]), scale().first, kAboveAllPeaks));
  }

  // Whether the stretch just split has zeros or tiny values. Most have none.
  FASTGEMM_DEVICE bool may_have_loss(const float (&values)[kCount],
                                     const Tolerances& tolerances) const {
    return exists_ & (smallest_of(values) < tolerances.least_lossless * unscale());
  }

  FASTGEMM_DEVICE void add_loss(const float (&values)[kCount], const Tolerances& tolerances) {
    loss_ +=
        LossLimits{tolerances.least_lossless * unscale(), kMostLoss * unscale()}.loss_of(values);
  }

  // Whether the stretch just split is the first in which this lane had anything. If it also has
  // zeros, the row may be a selection, and `find_only_value` must follow.
  FASTGEMM_DEVICE bool has_first_values() const { return only_ == kJustSeen; }

  // The stretch starts at `first_l`.
  FASTGEMM_DEVICE void find_only_value(const float (&values)[kCount], int first_l) {
    int nonzeros = 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i) nonzeros |= values[i] != 0 ? 1 << i : 0;
    if (!has_first_values()) return;
    only_ = __popc(nonzeros) == 1 ? first_l + depth_of(__ffs(nonzeros) - 1) : kSeveral;
  }

  // Undoes the scale of the stretch just split.
  FASTGEMM_DEVICE float unscale() const { return __uint_as_float(exponent_) * 0x1p-14F; }

  // In the row's own units.
  FASTGEMM_DEVICE RowSummary summary() const {
    const int only = across_row(
        only_, [](int x, int y) { return x == kNone ? y : (y == kNone ? x : kSeveral); });
    const float loss = across_row(loss_, [](float x, float y) { return x + y; });
    // No stretch had a larger unit than the peak's, so this errs towards a coarser grain.
    const std::uint32_t fractions = across_row(fractions_, [](auto x, auto y) { return x | y; });
    const float grain = (fabsf(__uint_as_float(fractions)) - kAboveAllPeaks) *
                        __uint_as_float(__float_as_uint(peak_) & kInfinityBits) * 0x1p-14F;
    RowSummary summary = summarise_row({exists_ ? peak_ : 0, 0, exists_ ? loss : 0, grain_of(grain),
                                        exists_ && only >= 0 ? only : kNotASelection});
    summary.uneven = (fractions & kStartsEmpty) != 0;
    return summary;
  }

 private:
  static constexpr int kNone = -1;
  static constexpr int kJustSeen = -2;
  static constexpr int kSeveral = -3;
  // Kept in the sign of `fractions_`, for want of a register.
  static constexpr std::uint32_t kStartsEmpty = 1U << 31;
  // Added to a scaled value, it leaves that value in the fraction's bits, in fixed point.
  static constexpr float kAboveAllPeaks = 0x1p16F;

  FASTGEMM_DEVICE PowerOfTwo scale() const {
    return {__uint_as_float(__float_as_uint(0x1p127F) - exponent_) * 0x1p14F, 1};
  }

  template <class T, class Combine>
  static FASTGEMM_DEVICE T across_row(T value, Combine combine) {
    value = combine(value, ptx::shuffle_xor(value, 1));
    return combine(value, ptx::shuffle_xor(value, 2));
  }

  bool exists_;
  std::uint32_t exponent_ = 0;  // the bits of the stretch's peak, without a fraction
  float peak_ = 0;
  float loss_ = 0;
  std::uint32_t fractions_ = 0;  // of one value in each stretch
  int only_ = kNone;             // the k of this lane's one value that is not zero
};

}  // namespace fastgemm
