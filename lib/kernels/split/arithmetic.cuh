// FP32 products on FP16 tensor cores; docs/accuracy.md derives the bound.
//
// Each row of A and B is scaled by a power of two, so that its peak just fits a half. Each value is
// then high + low, two halves, and a product is low * high + high * low + high * high. Tensor cores
// truncate as they add, so kernels let them sum only a short stretch of k, small terms first.
//
// Values far below their row's peak lose bits. The pre-pass adds up each row's `loss`, and the
// guard marks the results that it could harm, for repair with FMA.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

// As integers, magnitudes order as they do as floats, with Inf and NaN above all others.
FASTGEMM_DEVICE std::uint32_t magnitude_bits(float value) {
  return __float_as_uint(value) & 0x7fffffffU;
}

inline constexpr std::uint32_t kInfinityBits = 0x7f800000U;
inline constexpr std::uint32_t kFractionMask = 0x007fffffU;

template <int kCount>
FASTGEMM_DEVICE std::uint32_t peak_bits_of(const float (&values)[kCount]) {
  float peak = fabsf(values[0]);
#pragma unroll
  for (int i = 1; i < kCount; ++i) peak = ptx::max_or_nan(peak, fabsf(values[i]));
  return magnitude_bits(peak);
}

template <int kCount>
FASTGEMM_DEVICE float smallest_of(const float (&values)[kCount]) {
  float smallest[4];  // four short chains, rather than one long
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    smallest[i % 4] = i < 4 ? fabsf(values[i]) : fminf(smallest[i % 4], fabsf(values[i]));
  }
  return fminf(fminf(smallest[0], smallest[1]), fminf(smallest[2], smallest[3]));
}

// Exact up to 2, which is all that is_selection needs to know.
template <int kCount>
FASTGEMM_DEVICE std::uint32_t count_nonzeros(const float (&values)[kCount]) {
  if (values[0] != 0 && values[1] != 0) return 2;
  std::uint32_t count = 0;
#pragma unroll
  for (const float value : values) count += value != 0 ? 1 : 0;
  return count;
}

// A power of two as two factors, since it may be beyond a float's range.
struct PowerOfTwo {
  float first;
  float second;

  static FASTGEMM_DEVICE PowerOfTwo of(int exponent) {
    const auto factor = [](int part) {
      return __uint_as_float(static_cast<std::uint32_t>(part + 127) << 23);
    };
    return {factor(exponent / 2), factor(exponent - exponent / 2)};
  }

  FASTGEMM_DEVICE float times(float value) const { return value * first * second; }
};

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

// Scaled values of this size and more keep 22 bits, and so have no loss.
inline constexpr float kLeastLossless = 0x1p-3F;
// Losses are counted in integers, so that their sum does not depend on its order.
inline constexpr float kLossUnit = 0x1p-32F;

// How far a scaled value that was not zero is from its two halves, beyond a relative `allowance`.
FASTGEMM_DEVICE std::uint32_t loss_of(float scaled, float allowance) {
  // Tensor cores align a subnormal half as if it were 2^-14, at the cost of its neighbours' bits.
  constexpr float kLeastWellAligned = 0x1p-9F;
  constexpr float kSmallestHalf = 0x1p-24F;
  if (fabsf(scaled) < kLeastWellAligned)
    return static_cast<std::uint32_t>(kSmallestHalf / kLossUnit);
  const float rest = scaled - ptx::to_float(ptx::from_float<Half>(scaled));
  const float error = fabsf(rest - ptx::to_float(ptx::from_float<Half>(rest)));
  return static_cast<std::uint32_t>(ceilf(fmaxf(error - allowance * fabsf(scaled), 0) / kLossUnit));
}

// Relative errors this small are no larger than an FMA sum's own, so they do not count as loss.
FASTGEMM_DEVICE float allowance_for(float tolerance) { return tolerance / 2; }

template <int kCount>
FASTGEMM_DEVICE void split_values(const float (&values)[kCount], PowerOfTwo scale,
                                  SplitPair (&pairs)[kCount / 2]) {
#pragma unroll
  for (int i = 0; i < kCount; i += 2)
    pairs[i / 2] = split_pair(scale.times(values[i]), scale.times(values[i + 1]));
}

template <int kCount>
FASTGEMM_DEVICE std::uint32_t loss_of_values(const float (&values)[kCount], PowerOfTwo scale,
                                             float allowance) {
  if (scale.times(smallest_of(values)) >= kLeastLossless) return 0;
  // Zeros are common and lose nothing, so look again before taking the long way.
  bool lossy = false;
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    lossy |= values[i] != 0 && fabsf(scale.times(values[i])) < kLeastLossless;
  std::uint32_t loss = 0;
  if (lossy) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      loss += values[i] != 0 ? loss_of(scale.times(values[i]), allowance) : 0;
  }
  return loss;
}

// Both halves of a pair, without their signs.
inline constexpr std::uint32_t kPairMagnitudes = 0x7fff7fffU;

// A row of a permutation must return the other operand's 24 bits, and the split keeps only 22.
FASTGEMM_DEVICE bool is_selection(float peak, std::uint32_t nonzeros) {
  return nonzeros == 1 && (__float_as_uint(peak) & kFractionMask) == 0;
}
inline constexpr float kLossOfEverything = 0x1p100F;

FASTGEMM_DEVICE RowSummary summarise_row(std::uint32_t peak_bits, std::uint64_t loss_units,
                                         std::uint32_t nonzeros, bool has_lows) {
  const int exponent = scale_exponent(peak_bits);
  const float peak = PowerOfTwo::of(exponent).times(__uint_as_float(peak_bits));
  const PowerOfTwo unscale = PowerOfTwo::of(-exponent);
  float loss =
      is_selection(peak, nonzeros) ? kLossOfEverything : static_cast<float>(loss_units) * kLossUnit;
  // Even times a row of zeros, an Inf or a NaN has to be repaired.
  if (peak_bits >= kInfinityBits) loss = NAN;
  return {loss, has_lows ? -peak : peak, {unscale.first, unscale.second}};
}

// Truncation shrinks a sum by about `bias`, so that much is given back. Not where a row has no low
// halves, though: its products may be exact, as small integers' are. Negative flags say it has.
FASTGEMM_DEVICE float unbiased(float sum, float a_flag, float b_flag, float bias) {
  return fmaf(sum, (a_flag < 0 ? bias : 0) * (b_flag < 0 ? 1.0F : 0.0F), sum);
}

// The unscaled product of two rows, or NaN if it needs repair. `magnitude` is any lower bound on
// the sum of its terms' magnitudes, scaled as `sum` is.
FASTGEMM_DEVICE float resolve(const Guard& guard, const RowSummary& a, const RowSummary& b,
                              float sum, float magnitude, float bias) {
  const float product = PowerOfTwo{a.unscale[0] * b.unscale[0], a.unscale[1] * b.unscale[1]}.times(
      unbiased(sum, a.signed_peak, b.signed_peak, bias));
  const float harm = a.loss * fabsf(b.signed_peak) + b.loss * fabsf(a.signed_peak);
  const bool sound = harm <= guard.tolerance * magnitude && fabsf(product) <= FLT_MAX;
  return sound || !guard.checks ? product : NAN;
}

// No scaled peak is larger.
inline constexpr float kLargestPeak = 0x1p16F;

// Most rows have ordinary sizes. Two such need only one factor each, and cannot overflow.
FASTGEMM_DEVICE bool is_plain(const RowSummary& row) {
  return row.unscale[0] >= 0x1p-30F && row.unscale[0] <= 0x1p14F;
}

// Signed as the peak is.
FASTGEMM_DEVICE float plain_factor(const RowSummary& row) {
  return copysignf(row.unscale[0] * row.unscale[1], row.signed_peak);
}

FASTGEMM_DEVICE float resolve_plain(float a_factor, float b_factor, float sum, float bias) {
  return unbiased(sum, a_factor, b_factor, bias) * (fabsf(a_factor) * fabsf(b_factor));
}

}  // namespace fastgemm
