// Sizes of floats, and powers of two to scale them by.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/common/basics.cuh"

namespace fastgemm {

inline constexpr std::uint32_t kInfinityBits = 0x7f800000U;
inline constexpr std::uint32_t kFractionMask = 0x007fffffU;

// As integers, magnitudes order as they do as floats, with Inf and NaN above all others.
FASTGEMM_DEVICE std::uint32_t magnitude_bits(float value) {
  return __float_as_uint(value) & 0x7fffffffU;
}

FASTGEMM_DEVICE bool is_finite(float value) { return fabsf(value) <= FLT_MAX; }

// From -126 to 127.
FASTGEMM_DEVICE float power_of_two(int exponent) {
  return __uint_as_float(static_cast<std::uint32_t>(exponent + 127) << 23);
}

// A power of two as two factors, since it may be beyond a float's range.
struct PowerOfTwo {
  float first;
  float second;

  static FASTGEMM_DEVICE PowerOfTwo of(int exponent) {
    return {power_of_two(exponent / 2), power_of_two(exponent - exponent / 2)};
  }

  FASTGEMM_DEVICE float times(float value) const { return value * first * second; }
};

template <int kCount, class Combine>
FASTGEMM_DEVICE float combine_magnitudes(const float (&values)[kCount], Combine combine) {
  float chains[4];  // four short ones, rather than one long
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    chains[i % 4] = i < 4 ? fabsf(values[i]) : combine(chains[i % 4], fabsf(values[i]));
  }
  return combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
}

// Passes over NaN.
template <int kCount>
FASTGEMM_DEVICE float peak_of(const float (&values)[kCount]) {
  return combine_magnitudes(values, [](float x, float y) { return fmaxf(x, y); });
}

template <int kCount>
FASTGEMM_DEVICE float finite_peak_of(const float (&values)[kCount]) {
  float peak = 0;
#pragma unroll
  for (const float value : values)
    peak = fabsf(value) <= FLT_MAX ? fmaxf(peak, fabsf(value)) : peak;
  return peak;
}

template <int kCount>
FASTGEMM_DEVICE float peak_or_nan_of(const float (&values)[kCount]) {
  return combine_magnitudes(values, [](float x, float y) { return ptx::max_or_nan(x, y); });
}

template <int kCount>
FASTGEMM_DEVICE float smallest_of(const float (&values)[kCount]) {
  return combine_magnitudes(values, [](float x, float y) { return fminf(x, y); });
}

}  // namespace fastgemm
