// How the thin and staged kernels split. They have few registers and instructions to spare, so a
// quick pass comes first, and a tile for which that fails starts again with care.
//
// Both splitters have `split_all(values, of_a, body)`, whose `body(split)` calls `split` on pairs
// of the values.
#pragma once

#include "kernels/bf16x6/passes.cuh"
#include "kernels/ptx/named_barrier.cuh"

namespace fastgemm::bf16x6 {

// A lifted pass in which an Inf is just a large value.
class QuickSplitter {
 public:
  template <int kCount, class Body>
  FASTGEMM_DEVICE void split_all(const float (&/*values*/)[kCount], bool of_a, Body body) {
    std::uint32_t& peaks = peaks_[of_a ? 0 : 1];
    body([&](float first, float second) {
      const PairPieces pieces = split_pair<false>(first, second, power_of_two(kFullLift));
      peaks = ptx::greater_bf16_magnitudes(peaks, pieces.at[kHigh]);
      return pieces;
    });
  }

  // Only a large value can make a sum overflow.
  FASTGEMM_DEVICE bool has_doubts() const { return fmaxf(peak(0), peak(1)) >= kLeastLarge; }
  FASTGEMM_DEVICE bool expects_overflow() const { return !is_finite(peak(0) * peak(1)); }
  FASTGEMM_DEVICE bool has_infinity() const { return !is_finite(fmaxf(peak(0), peak(1))); }

 private:
  FASTGEMM_DEVICE float peak(int side) const {
    return fmaxf(__uint_as_float(peaks_[side] << 16), __uint_as_float(peaks_[side] & 0xffff0000U));
  }

  std::uint32_t peaks_[2] = {};  // of pairs of high pieces, in A and in B
};

class CarefulSplitter {
 public:
  explicit FASTGEMM_DEVICE CarefulSplitter(Pass pass) : pass_(pass) {}

  template <int kCount, class Body>
  FASTGEMM_DEVICE void split_all(const float (&values)[kCount], bool /*of_a*/, Body body) {
    const float scale = power_of_two(lift_of(pass_));
    const float peak = split_with_care(values, pass_, true, [&](auto split) {
      body([&](float first, float second) { return split(first, second, scale); });
    });
    has_doubts_ |= peak * scale >= kLeastLarge;
  }

  FASTGEMM_DEVICE bool has_doubts() const { return has_doubts_; }

 private:
  Pass pass_;
  bool has_doubts_ = false;
};

template <class Warp>
concept SplitsQuickly = std::is_base_of_v<QuickSplitter, Warp>;

// Warp splits quickly, and names a Careful warp and one that sums ByFma. `sum_tile(warp)` sets
// `sums` with any of them, ends at a barrier, and returns false if the quick pass has failed.
// `has_nan()` looks at those of this thread's sums that lie in C.
template <class Warp, int kThreads, int kCount, class SumTile, class HasNan>
FASTGEMM_DEVICE void sum_by_splitting(float (&sums)[kCount], SumTile sum_tile, HasNan has_nan) {
  const auto any_thread = [](bool vote) { return ptx::barrier_any(1, kThreads, vote); };
  Warp quick;
  if (__builtin_expect(sum_tile(quick), 1)) return unscale_evenly(Pass::lifted, sums);
  const auto multiply = [&](Pass pass) {
    if (pass == Pass::by_fma) {
      typename Warp::ByFma warp;
      sum_tile(warp);
      return false;
    }
    typename Warp::Careful warp(pass);
    sum_tile(warp);
    return any_thread(warp.has_doubts());
  };
  sum_in_passes(
      sums, false, multiply, [&](Pass pass) { unscale_evenly(pass, sums); },
      [&] { return any_thread(has_nan()); });
}

}  // namespace fastgemm::bf16x6
