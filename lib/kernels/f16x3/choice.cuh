// Chooses the results for which three FP16 products are not worth trying.
//
// They fail where a row's peak misses the other row's large values, so that the result is made of
// values that lost their bits. That is likely if both rows are lossy, if one is very lossy and the
// other uneven, or if one is spiky and the other has zeros. Such a pair always goes to the repair,
// so its bits are the same in any tile. A tile that holds no other pairs is not multiplied at all.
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
  kSpiky,  // only a handful of its values keep their bits
};

FASTGEMM_DEVICE bool is_declined(const Guard& guard, unsigned a_risk, unsigned b_risk) {
  return guard.chooses & (a_risk + b_risk >= 2 * kLossy);
}

// Of the first `count` rows, up to kMostRows. The whole warp calls this.
template <int kMostRows>
FASTGEMM_DEVICE unsigned least_risk(const RowSummary* rows, int count) {
  unsigned risk = kSpiky;
#pragma unroll
  for (int row = 0; row < kMostRows; row += kWarpSize)
    risk = least<unsigned>(risk, rows[least(row + lane_index(), count - 1)].risk);
  return kSpiky - ptx::warp_max(kSpiky - risk);
}

// For `tiles` tiles, one above the other from `row` on. The whole warp calls this, and both
// operands need summaries.
template <int kRows, int kCols, int kMostTiles = 1>
FASTGEMM_DEVICE bool is_all_declined(const GemmArgs& args, const Work& work, int row,
                                     int tiles = 1) {
  const Guard& guard = args.guard;
  if (!guard.chooses) return false;
  const unsigned of_a = least_risk<kMostTiles * kRows>(guard.a.of(work.batch, work.slice) + row,
                                                       least(args.m - row, tiles * kRows));
  return of_a != kDense &&
         is_declined(
             guard, of_a,
             least_risk<kCols>(guard.b.of(work.batch, work.slice) + work.col, args.n - work.col));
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
