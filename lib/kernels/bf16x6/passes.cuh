// No one scale suits all floats, so a tile may be multiplied in up to three passes.
//
// A lifted pass scales values up, which carries the smallest but lets large sums overflow. A
// lowered pass scales them down, and turns those that it cannot carry into NaN. Scaling by a power
// of two changes no bit, so a sum that is finite is the same in both. So a block tries a quick
// lifted pass unless it expects that to fail, and no result depends on its guess. FMA does the sums
// that are finite in neither.
#pragma once

#include "kernels/bf16x6/pieces.cuh"

namespace fastgemm::bf16x6 {

enum class Pass : std::uint8_t { lifted, lowered, by_fma };

// Sums then overflow only from 2^144 on, where the results do too.
inline constexpr int kLowering = -8;
// From here on, no product of two lowered pieces is subnormal.
inline constexpr float kLeastLowered = 0x1p-32F;

// Orders values by their magnitudes, but with zeros last.
FASTGEMM_DEVICE std::uint32_t smallness(float value) { return 2 * __float_as_uint(value) - 1; }

// Calls `split_all(split)` with a function like split_pair, which is a slower one if the warp has
// an Inf or a value too small for the pass. Returns the greatest finite magnitude, or Inf if a
// value is too small, or 0 if the caller knows that the values need no `care`.
template <int kCount, class SplitAll>
FASTGEMM_DEVICE float split_with_care(const float (&values)[kCount], Pass pass, bool care,
                                      SplitAll split_all) {
  const std::uint32_t least_carried = pass == Pass::lowered ? smallness(kLeastLowered) : 0;
  const float peak = care ? peak_of(values) : 0;
  std::uint32_t smallest = UINT32_MAX;
  if (__builtin_expect(pass == Pass::lowered, 0)) {
#pragma unroll
    for (const float value : values) smallest = least(smallest, smallness(value));
  }
  if (__builtin_expect(care && ptx::warp_any(peak > FLT_MAX || smallest < least_carried), 0)) {
    const float finite_peak = smallest < least_carried ? INFINITY : finite_peak_of(values);
    const auto carried = [&](float value) {
      return smallness(value) < least_carried ? NAN : value;
    };
    split_all([&](float first, float second, float scale) {
      return split_pair<true>(carried(first), carried(second), scale);
    });
    return finite_peak;
  }
  split_all([](float first, float second, float scale) {
    return split_pair<false>(first, second, scale);
  });
  return peak;
}

FASTGEMM_DEVICE int lift_of(Pass pass) { return pass == Pass::lifted ? kFullLift : kLowering; }

// Undoes a pass's scale, where all rows have the same.
template <int kCount>
FASTGEMM_DEVICE void unscale_evenly(Pass pass, float (&sums)[kCount]) {
  const float factor = power_of_two(-2 * lift_of(pass));
#pragma unroll
  for (float& sum : sums) sum *= factor;
}

// For a tile that the quick pass cannot do. Makes passes until every sum is right, and returns the
// last. If `are_lifted`, `sums` start as those of a whole lifted pass.
//
// `multiply(pass)` sets `sums`, and returns whether any of the block's values was large or too
// small. If none was, a sum that is not finite has met an Inf or a NaN, and is right as it is.
// `unscale(pass)` undoes the scale, and `any_nan()` is the block's vote on its sums.
template <int kCount, class Multiply, class Unscale, class AnyNan>
FASTGEMM_DEVICE Pass sum_in_passes(float (&sums)[kCount], bool are_lifted, Multiply multiply,
                                   Unscale unscale, AnyNan any_nan) {
  InMemory<float[kCount]> storage;  // to spare registers
  const auto set_aside = [&] {
    float* const earlier = storage.get();
#pragma unroll
    for (int i = 0; i < kCount; ++i) earlier[i] = sums[i];
  };
  const auto doubt_all_but_finite = [&] {
#pragma unroll
    for (float& sum : sums) sum = is_finite(sum) ? sum : NAN;
  };
  if (are_lifted) {
    doubt_all_but_finite();
    set_aside();
  }
#pragma unroll 1
  for (Pass pass = Pass::lowered;;
       pass = pass == Pass::lowered && !are_lifted ? Pass::lifted : Pass::by_fma) {
    const bool has_doubts = multiply(pass);
    if (has_doubts) doubt_all_but_finite();
    if (pass != Pass::by_fma) unscale(pass);
    if (pass != Pass::lowered || are_lifted) {
      const float* const earlier = storage.get();
#pragma unroll
      for (int i = 0; i < kCount; ++i) sums[i] = is_nan(earlier[i]) ? sums[i] : earlier[i];
    }
    if (!has_doubts || !any_nan()) return pass;
    set_aside();
  }
}

}  // namespace fastgemm::bf16x6
