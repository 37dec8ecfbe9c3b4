// FP32 products on FP16 tensor cores; docs/internals/fp32.md derives the bound.
//
// Each row of A and B is scaled by a power of two, so that its peak just fits a half. Each value is
// then high + low, two halves, and a product is low * high + high * low + high * high. Tensor cores
// truncate as they add, so kernels let them sum only a short chunk of k, small terms first.
//
// Values far below their row's peak lose bits. The pre-pass adds up each row's `loss`, and the
// guard marks the results in which it could cause too large an error, for repair with the full
// range. Every rule here looks at one row, or one pair of rows, so that no result depends on its
// neighbours.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/args.h"
#include "kernels/common/magnitudes.cuh"
#include "kernels/f16x3/choice.cuh"

namespace fastgemm {

// Exact if the values hold at most one that is not zero. Otherwise it may be up to kCount.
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

// A float that has none of these has a low half of zero, at any scale.
inline constexpr std::uint32_t kBitsBelowHighHalf = 0x1fffU;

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

  // The part of that loss from values which round to nothing.
  template <int kCount>
  FASTGEMM_DEVICE float vanishing_of(const float (&values)[kCount]) const {
    float sum = 0;
#pragma unroll
    for (const float value : values) sum += fabsf(value) <= most_loss ? fabsf(value) : 0;
    return sum;
  }
};

// A loss that the bound tolerates could still far exceed FMA's typical error. So the loss that is
// typical counts `over_typical` times. Roundings add up as a random walk does, to the geometric
// mean of one and of all, but values that vanish may all err the same way.
FASTGEMM_DEVICE float weighed_loss(const Tolerances& tolerances, float loss, float vanishing,
                                   float most_loss) {
  // Within 7%, and unlike sqrtf it is no call, which would stall wgmma.
  const float mean = __uint_as_float((__float_as_uint(loss) + __float_as_uint(most_loss)) / 2);
  return fmaxf(loss, tolerances.over_typical * fminf(loss, vanishing + mean));
}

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
  int first_term;       // kNoTerm, unless the row is short
};

// A short row's results are summed apart. So it neither causes an error nor suffers one.
FASTGEMM_DEVICE RowSummary summarise_row(const RowStatistics& row) {
  constexpr int kMostGrain = 100;
  const bool finite = row.peak <= FLT_MAX;
  const bool is_short = finite && row.first_term != kNoTerm;
  RowSummary summary{};
  summary.loss = finite ? (is_short ? 0 : row.loss * kLossMargin) : row.peak;
  summary.peak = is_short ? 0 : row.peak;
  summary.first_term = is_short ? row.first_term : kNoTerm;
  summary.exponent = row.exponent;
  summary.grain = greatest(
      -kMostGrain, least(static_cast<int>(row.grain) - kGrainBias + row.exponent, kMostGrain));
  summary.has_many_bits = is_short || summary.peak > power_of_two(summary.grain + 16);
  summary.is_short = is_short;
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

// Where a few terms make up a sum, fewer instructions truncate it.
FASTGEMM_DEVICE float bias_for(bool is_uneven, float bias) {
  return is_uneven ? 0.625F * bias : bias;
}

// What `unbiased` needs to know of a row, in one word that lanes can exchange: its grain times 2^12
// as a float, with two flags in the empty fraction.
inline constexpr std::uint32_t kManyBitsFlag = 1;
inline constexpr std::uint32_t kUnevenFlag = 2;
FASTGEMM_DEVICE std::uint32_t bias_traits(const RowOutline& row) {
  return __float_as_uint(power_of_two(row.grain + 12)) |
         (row.has_many_bits != 0 ? kManyBitsFlag : 0) | (row.uneven != 0 ? kUnevenFlag : 0);
}

// Truncation shrinks a sum by about `bias`, so that much is given back. But a sum of fewer than
// 2^24 of its terms' common grain may well be exact, as one of small integers is.
FASTGEMM_DEVICE float unbiased(float sum, std::uint32_t a_traits, std::uint32_t b_traits,
                               float bias) {
  const float exact_up_to =
      __uint_as_float(a_traits & kInfinityBits) * __uint_as_float(b_traits & kInfinityBits);
  const bool is_truncated =
      ((a_traits & b_traits & kManyBitsFlag) != 0) | (fabsf(sum) > exact_up_to);
  return is_truncated ? fmaf(sum, bias_for(((a_traits | b_traits) & kUnevenFlag) != 0, bias), sum)
                      : sum;
}

// The sum that stands for a marked element: a NaN that no arithmetic makes.
inline constexpr std::uint32_t kMarkedBits = 0xffc0ffeeU;
FASTGEMM_DEVICE bool is_marked(float sum) { return __float_as_uint(sum) == kMarkedBits; }

// No scaled peak is larger.
inline constexpr float kLargestPeak = 0x1p16F;

// Most pairs of rows have ordinary sizes, even where one is a tiny gradient. One factor then
// unscales their product, and it cannot overflow.
FASTGEMM_DEVICE bool is_plain(int exponent) { return (exponent >= -28) & (exponent <= 126); }
FASTGEMM_DEVICE bool are_plain(int a_exponent, int b_exponent) {
  return is_plain(a_exponent) & is_plain(b_exponent) & (a_exponent + b_exponent <= 126);
}

FASTGEMM_DEVICE float plain_factor(const RowOutline& row) { return power_of_two(-row.exponent); }

// What `resolve` needs of a row, unpacked once for all of its results.
struct RowTraits {
  float loss;
  float peak;
  std::uint32_t bias;
  int exponent;
  unsigned risk;

  static FASTGEMM_DEVICE RowTraits of(const RowSummary& row) {
    return {row.loss, row.peak, bias_traits(row), row.exponent, row.risk};
  }

  FASTGEMM_DEVICE RowTraits in_lane(int lane) const {
    return {ptx::shuffle_from(loss, lane), ptx::shuffle_from(peak, lane),
            ptx::shuffle_from(bias, lane), ptx::shuffle_from(exponent, lane),
            ptx::shuffle_from(risk, lane)};
  }
};

// The most that lost bits can change a result by.
template <class Row>
FASTGEMM_DEVICE float harm_of(const Row& a, float b_loss, float b_peak) {
  return fmaf(a.loss, b_peak, b_loss * a.peak);
}

// The first step is exact, so that a subnormal result is rounded once.
FASTGEMM_DEVICE float times_power_of_two(float value, int exponent) {
  const auto clamped = [](int wanted) { return greatest(-126, least(wanted, 127)); };
  return value * power_of_two(clamped(exponent - clamped(exponent))) *
         power_of_two(clamped(exponent));
}

// The unscaled product of two rows, or the mark if it needs repair. A row with a NaN needs none.
// `magnitude` is any lower bound on the sum of its terms' magnitudes.
FASTGEMM_DEVICE float resolve(const Guard& guard, const RowTraits& a, const RowTraits& b, float sum,
                              float magnitude, float bias) {
  const float product =
      times_power_of_two(unbiased(sum, a.bias, b.bias, bias), -a.exponent - b.exponent);
  const bool is_good = (harm_of(a, b.loss, b.peak) <= guard.tolerances.each * magnitude) &
                       (fabsf(product) <= FLT_MAX) & !is_declined(guard, a.risk, b.risk);
  return is_good | is_nan(a.loss + b.loss) | !guard.checks ? product : __uint_as_float(kMarkedBits);
}

}  // namespace fastgemm
