// The guard in a tensor-core epilogue: unscales a warp's sums, and marks those that need repair.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/split/arithmetic.cuh"

namespace fastgemm {

// Marked sums are NaN. Their elements of C stay unwritten, since the repair needs the old value.
struct KeepUnmarked {
  bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/, float sum) const { return sum == sum; }
};

FASTGEMM_DEVICE void set_marks(const Marks& marks, Target at, std::uint32_t bits) {
  atomicOr(marks.word(at.layer, at.row, at.col), bits);
  *marks.any = 1;
}

// Resolves a strip of 16 rows in place, and returns whether C must keep any of its old values.
// `parts` are any partial sums within `sums`: where terms cancel, they show that the terms were
// large, and so spare the element a repair.
template <int kCount, int kParts>
FASTGEMM_DEVICE bool resolve_strip(const GemmArgs& args, Target at, float (&sums)[kCount],
                                   const float (&parts)[kParts]) {
  const Guard& guard = args.guard;
  if (!guard.unscales) return false;
  const Position first = accumulator_position(lane_index(), 0);
  const int row = at.row + first.row;
  const RowSummary* const a_rows = guard.a.rows + at.layer * guard.a.batch_stride;
  const RowSummary* const b_rows = guard.b.rows + at.layer * guard.b.batch_stride;
  const RowSummary a[2] = {a_rows[least(row, args.out.m - 1)],
                           a_rows[least(row + 8, args.out.m - 1)]};
  constexpr int kPerWord = 16 * kMarksPerWord / kWarpSize;
  bool marked = false;
#pragma unroll
  for (int word = 0; word < kCount / kPerWord; ++word) {
    const int word_col = at.col + word * kMarksPerWord;
    std::uint32_t bits[2] = {};
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const Position offset = accumulator_position(0, i);
      const int col = word_col + first.col + offset.col;
      const int index = word * kPerWord + i;
      const float part = index >= kCount - kParts ? parts[(index + kParts - kCount) % kParts] : 0;
      float& sum = sums[index];
      sum = resolve(guard, a[offset.row / 8], b_rows[least(col, args.out.n - 1)], sum,
                    fabsf(part) + fabsf(sum - part));
      if (sum != sum && col < args.out.n) bits[offset.row / 8] |= 1U << offset.col;
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (bits[half] != 0 && row + 8 * half < args.out.m && guard.checks) {
        set_marks(guard.marks, {at.layer, row + 8 * half, word_col}, bits[half] << first.col);
        marked = true;
      }
    }
  }
  return ptx::warp_any(marked) && args.out.beta != 0;
}

}  // namespace fastgemm
