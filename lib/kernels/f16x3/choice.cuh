// Chooses which of the three FP16 products a tile gets.
//
// Low halves that are all zero add nothing, so their product is left out, which changes no bit.
//
// All three fail where a row's peak misses the other row's large values, so that the result is made
// of values that lost their bits. That is likely if both rows are lossy, if one is very lossy and
// the other uneven, or if one is spiky and the other has zeros. A row with an Inf fails beside any.
// Such a pair always goes to the repair, so its bits are the same in any tile. A tile that holds no
// other pairs is not multiplied at all.
#pragma once

#include "kernels/common/work.cuh"

namespace fastgemm {

// A row has the highest that describes it. The pairs named above add up to 6.
enum Risk : std::uint8_t {
  kDense,
  kHasZeros,  // a good share of them, as after a ReLU
  kUneven,
  kLossy,
  kVeryLossy,
  kSpiky,     // only a handful of its values keep their bits
  kInfinite,  // or so large in a few values that sums overflow
};

FASTGEMM_DEVICE bool is_declined(const Guard& guard, unsigned a_risk, unsigned b_risk) {
  return guard.chooses & (a_risk + b_risk >= 2 * kLossy);
}

struct RowSurvey {
  unsigned least_risk;
  bool has_low_halves;
};

// Of the first `count` rows, up to kMostRows. The whole warp calls this.
template <int kMostRows>
FASTGEMM_DEVICE RowSurvey survey(const RowSummary* rows, int count) {
  constexpr unsigned kHasLowHalves = 1U << 31;
  unsigned found = 0;  // and a bit for each risk
#pragma unroll
  for (int first = 0; first < kMostRows; first += kWarpSize) {
    const RowSummary& row = rows[least(first + lane_index(), count - 1)];
    found |= 1U << row.risk | (row.has_low_halves != 0 ? kHasLowHalves : 0);
  }
  found = ptx::warp_or(found);
  return {static_cast<unsigned>(__ffs(static_cast<int>(found)) - 1), found >= kHasLowHalves};
}

// For `tiles` tiles, one above the other from `row` on. The whole warp calls this, and both
// operands need summaries.
template <int kRows, int kCols, int kMostTiles = 1>
FASTGEMM_DEVICE Products choose_products(const GemmArgs& args, const Work& work, int row,
                                         int tiles = 1) {
  const Guard& guard = args.guard;
  if (!guard.chooses) return Products::all;
  const RowSurvey a = survey<kMostTiles * kRows>(guard.a.of(work.batch, work.slice) + row,
                                                 least(args.m - row, tiles * kRows));
  const RowSurvey b =
      survey<kCols>(guard.b.of(work.batch, work.slice) + work.col, args.n - work.col);
  if (is_declined(guard, a.least_risk, b.least_risk)) return Products::none;
  if (a.has_low_halves) return b.has_low_halves ? Products::all : Products::with_low_a;
  return b.has_low_halves ? Products::with_low_b : Products::high;
}

// Marks all of a tile. `thread` is one of kThreads that call it.
template <int kRows, int kCols, int kThreads>
FASTGEMM_DEVICE void mark_tile(const GemmArgs& args, const Work& work, int thread) {
  const Marks& marks = args.guard.marks;
  if (thread == 0) *marks.any = 1;
#pragma unroll 1
  for (int i = thread; i < kRows * kCols / kMarksPerWord; i += kThreads) {
    const int row = work.row + i % kRows;
    const int col = work.col + i / kRows * kMarksPerWord;
    if (row < args.m && col < args.n)
      *marks.word(work.layer, row, col) = ~0U >> greatest(0, kMarksPerWord - (args.n - col));
  }
}

}  // namespace fastgemm
