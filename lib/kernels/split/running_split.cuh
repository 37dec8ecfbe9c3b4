// Splits a row in registers as it streams past, for the kernel that has no pre-pass for A.
//
// The row's peak is not known in advance, so each stretch of k gets a scale of its own. Four
// neighbouring lanes hold a row between them.
#pragma once

#include "kernels/split/arithmetic.cuh"

namespace fastgemm {

class RunningSplit {
 public:
  // A row past the operand's edge may hold anything, and is not worth any care.
  explicit FASTGEMM_DEVICE RunningSplit(bool exists) : exists_(exists) {}

  // Splits this lane's share of a stretch.
  template <int kCount>
  FASTGEMM_DEVICE void split(const float (&values)[kCount], SplitPair (&pairs)[kCount / 2]) {
    float peaks[4] = {};  // four short chains, rather than one long
#pragma unroll
    for (int i = 0; i < kCount; ++i) peaks[i % 4] = fmaxf(peaks[i % 4], fabsf(values[i]));
    const float peak = across_row(fmaxf(fmaxf(peaks[0], peaks[1]), fmaxf(peaks[2], peaks[3])),
                                  [](float x, float y) { return fmaxf(x, y); });
    peak_ = fmaxf(peak_, peak);
    // Clamped, so that the unscaled sums stay in range. Smaller values then count as loss, and
    // larger ones become Inf; either way the guard marks what they reach.
    exponent_ = __float_as_uint(fminf(fmaxf(peak, 0x1p-60F), 0x1p60F)) & kInfinityBits;
    split_values(values, scale(), pairs);
    lows_ |= pairs[0].low | pairs[1].low;  // it only steers rounding, so a sample will do
  }

  // Whether the stretch just split has zeros or tiny values. Most have none, and need only `pass`.
  template <int kCount>
  FASTGEMM_DEVICE bool needs_care(const float (&values)[kCount]) const {
    return exists_ & (scale().times(smallest_of(values)) < kLeastLossless);
  }

  FASTGEMM_DEVICE void pass() { nonzeros_ = 2; }

  template <int kCount>
  FASTGEMM_DEVICE void take_stock(const float (&values)[kCount], float allowance) {
    if (!exists_) return;
    loss_ += static_cast<float>(loss_of_values(values, scale(), allowance)) * kLossUnit * unscale();
    if (nonzeros_ < 2) nonzeros_ += count_nonzeros(values);
  }

  // Undoes the scale of the stretch just split.
  FASTGEMM_DEVICE float unscale() const { return __uint_as_float(exponent_) * 0x1p-14F; }

  // In the row's own units. An Inf or a NaN shows only in the sums.
  FASTGEMM_DEVICE RowSummary summary() const {
    const auto add = [](auto x, auto y) { return x + y; };
    const bool has_lows =
        (across_row(lows_, [](auto x, auto y) { return x | y; }) & kPairMagnitudes) != 0;
    const float loss = across_row(loss_, add);
    const bool selects = is_selection(peak_, across_row(nonzeros_, add));
    return {selects ? kLossOfEverything : loss, has_lows ? -peak_ : peak_, {1, 1}};
  }

 private:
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
  std::uint32_t lows_ = 0;
  std::uint32_t nonzeros_ = 0;
};

}  // namespace fastgemm
