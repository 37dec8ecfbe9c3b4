// FP32 products on FP16 tensor cores; docs/accuracy.md derives the bound.
//
// Each row of A and B is scaled by a power of two, so that its peak just fits a half. Each value is
// then high + low, two halves, and a product is low * high + high * low + high * high. Tensor cores
// truncate as they add, so kernels let them sum only a short stretch of k, small terms first.
//
// Values far below their row's peak lose bits. The pre-pass adds up each row's `loss`, and the
// guard marks the results in which it could cause too large an error, for repair with the full
// range.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/args.h"
#include "kernels/common/magnitudes.cuh"

namespace fastgemm {

// Exact if the values hold at most one that is not zero. Otherwise it may be too high.
template <int kCount>
FASTGEMM_DEVICE std::uint32_t count_nonzeros(const float (&values)[kCount]) {
  if (values[0] != 0 && values[1] != 0) return kCount;
  std::uint32_t count = 0;
#pragma unroll
  for (const float value : values) count += value != 0 ? 1 : 0;
  return count;
}

// The largest exponent that keeps the scaled peak within the largest half.
FASTGEMM_DEVICE int scale_exponent(std::uint32_t peak_bits) {
  if (peak_bits == 0 || peak_bits >= kInfinityBits) return 0;
  constexpr std::uint32_t kLargestHalfFraction = 0x7fe000U;
  const bool subnormal = peak_bits <= kFractionMask;
  const std::uint32_t normal =
      subnormal ? __float_as_uint(__uint_as_float(peak_bits) * 0x1p64F) : peak_bits;
  const int exponent = static_cast<int>(normal >> 23) - 127 - (subnormal ? 64 : 0);
  return ((normal & kFractionMask) > kLargestHalfFraction ? 14 : 15) - exponent;
}

// Two neighbours in a row, as the tensor cores will read them.
struct SplitPair {
  std::uint32_t high;
  std::uint32_t low;
};

FASTGEMM_DEVICE SplitPair split_pair(float first, float second) {
  const std::uint32_t high = ptx::pack_pair<Half>(first, second);
  const Half first_high{static_cast<std::uint16_t>(high)};
  const Half second_high{static_cast<std::uint16_t>(high >> 16)};
  return {high, ptx::pack_pair<Half>(first - ptx::to_float(first_high),
                                     second - ptx::to_float(second_high))};
}

template <int kCount>
FASTGEMM_DEVICE void split_values(const float (&values)[kCount], PowerOfTwo scale,
                                  SplitPair (&pairs)[kCount / 2]) {
#pragma unroll
  for (int i = 0; i < kCount; i += 2)
    pairs[i / 2] = split_pair(scale.times(values[i]), scale.times(values[i + 1]));
}

// A scaled value is at most this far from its two halves, once the low one is subnormal.
inline constexpr float kMostLoss = 0x1p-25F;
// Tensor cores align a subnormal half as if it were 2^-14, at the cost of its neighbours' bits.
// This covers that, and the rounding of the losses' own sum.
inline constexpr float kLossMargin = 1 + 0x1p-6F;

// The two limits on loss in a row's own units, where nothing that is not zero can underflow.
struct LossLimits {
  float least_lossless;
  float most_loss;

  static FASTGEMM_DEVICE LossLimits of(const Tolerances& tolerances, PowerOfTwo unscale) {
    return {unscale.times(tolerances.least_lossless),
            fmaxf(unscale.times(kMostLoss), FLT_TRUE_MIN)};
  }

  template <int kCount>
  FASTGEMM_DEVICE float loss_of(const float (&values)[kCount]) const {
    float chains[2] = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float magnitude = fabsf(values[i]);
      if (magnitude < least_lossless) chains[i % 2] += fminf(magnitude, most_loss);
    }
    return chains[0] + chains[1];
  }
};

// The pre-pass counts losses in integers, so that their sum does not depend on its order.
inline constexpr float kLossUnit = 0x1p-32F;
FASTGEMM_DEVICE std::uint32_t loss_units(float loss, PowerOfTwo scale, int values) {
  // A subnormal row's limit was rounded up to the smallest float, which may be far too much.
  const float scaled = fminf(scale.times(loss), static_cast<float>(values) * kMostLoss);
  return loss == 0 ? 0 : 1 + static_cast<std::uint32_t>(scaled / kLossUnit);
}

// The exponent of a value's lowest set bit, plus kGrainBias. A zero has the highest.
inline constexpr int kGrainBias = 150;
inline constexpr std::uint32_t kGrainOfZero = 255 + 23;
FASTGEMM_DEVICE std::uint32_t grain_of(float value) {
  const std::uint32_t bits = magnitude_bits(value);
  const auto zeros = static_cast<std::uint32_t>(__ffs(static_cast<int>(bits | 1U << 23)) - 1);
  return bits == 0 ? kGrainOfZero : greatest(bits >> 23, 1U) + zeros;
}

// Everything that is known about a row once it has been split.
struct RowStatistics {
  float peak;  // scaled, as is the loss
  int exponent;
  float loss;
  std::uint32_t grain;  // the least of some of its values
  int only;             // the k of its one value that is not zero, or kNotASelection
};

// A selection's results are looked up. So it neither causes an error nor suffers one.
FASTGEMM_DEVICE RowSummary summarise_row(const RowStatistics& row) {
  constexpr int kMostGrain = 100;
  const bool finite = row.peak <= FLT_MAX;
  const bool selects = finite && row.only != kNotASelection;
  RowSummary summary{};
  summary.loss = finite ? (selects ? 0 : row.loss * kLossMargin) : row.peak;
  summary.peak = selects ? 0 : row.peak;
  summary.only = selects ? row.only : kNotASelection;
  summary.exponent = row.exponent;
  summary.grain = greatest(
      -kMostGrain, least(static_cast<int>(row.grain) - kGrainBias + row.exponent, kMostGrain));
  return summary;
}

// Below these, a value's low BF16 piece would be subnormal, or its pieces' products could be.
inline constexpr float kLeastUnlifted = 0x1p-38F;
inline constexpr float kLeastSlightlyLifted = 0x1p-102F;

// The repair scales a row no more than it must, so that its sums do not overflow. `smallest` is a
// lower bound on the values that are not zero.
FASTGEMM_DEVICE int lift_for(float peak, float smallest) {
  constexpr int kSlightLift = 4;
  if (smallest < kLeastSlightlyLifted || !(peak <= FLT_MAX)) return kFullLift;
  if (smallest < kLeastUnlifted) return kSlightLift;
  return peak < 0x1p127F ? 0 : -1;  // the largest floats round to Inf in BF16
}

// Truncation shrinks a sum by about `bias`, so that much is given back. But a sum of fewer than
// 2^24 of its terms' common grain may well be exact, as one of small integers is.
FASTGEMM_DEVICE float grain_factor(const RowSummary& row) { return power_of_two(row.grain + 12); }

FASTGEMM_DEVICE float unbiased(float sum, float a_grain, float b_grain, float bias) {
  return fabsf(sum) > a_grain * b_grain ? fmaf(sum, bias, sum) : sum;
}

// Where a few terms make up a sum, fewer instructions truncate it.
FASTGEMM_DEVICE float bias_for(bool is_uneven, float bias) {
  return is_uneven ? 0.625F * bias : bias;
}

// Two such rows have terms of more than 32 bits.
FASTGEMM_DEVICE bool has_many_bits(const RowSummary& row) {
  return row.peak > power_of_two(row.grain + 16);
}

// The sum that stands for a marked element: a NaN that no arithmetic makes.
inline constexpr std::uint32_t kMarkedBits = 0xffc0ffeeU;
FASTGEMM_DEVICE bool is_marked(float sum) { return __float_as_uint(sum) == kMarkedBits; }

// The largest error from lost bits that a result may have. `magnitude` is any lower bound on the
// sum of its terms' magnitudes, and `greatest_nearby` the greatest such bound of some of its
// neighbours.
FASTGEMM_DEVICE float tolerated_error(const Tolerances& tolerances, float magnitude,
                                      float greatest_nearby) {
  return fminf(tolerances.each * magnitude, tolerances.in_norm * fmaxf(magnitude, greatest_nearby));
}

// The unscaled product of two rows, or the mark if it needs repair. A row with a NaN needs none.
FASTGEMM_DEVICE float resolve(const Guard& guard, const RowSummary& a, const RowSummary& b,
                              float sum, float tolerated, float bias) {
  const PowerOfTwo of_a = PowerOfTwo::of(-a.exponent);
  const PowerOfTwo of_b = PowerOfTwo::of(-b.exponent);
  const float product = PowerOfTwo{of_a.first * of_b.first, of_a.second * of_b.second}.times(
      unbiased(sum, grain_factor(a), grain_factor(b), bias));
  const bool within_tolerance =
      (a.loss * b.peak + b.loss * a.peak <= tolerated) & (fabsf(product) <= FLT_MAX);
  const float otherwise = is_nan(a.loss + b.loss) ? NAN : __uint_as_float(kMarkedBits);
  return within_tolerance | !guard.checks ? product : otherwise;
}

// No scaled peak is larger.
inline constexpr float kLargestPeak = 0x1p16F;

// Most rows have ordinary sizes. Two such need only one factor each, and cannot overflow.
FASTGEMM_DEVICE bool is_plain(const RowSummary& row) {
  return (row.exponent >= -28) & (row.exponent <= 60);
}

FASTGEMM_DEVICE float plain_factor(const RowSummary& row) { return power_of_two(-row.exponent); }

}  // namespace fastgemm
