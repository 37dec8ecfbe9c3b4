// Chooses, before a tile is multiplied, whether three FP16 products are worth trying.
//
// They fail where a wide row meets one that is wide or sparse: its peak then misses the other's
// large values, and the result is made of the values that lost their bits. Such a tile is marked
// whole. A wrong guess costs time and nothing else, so a few rows speak for all.
#pragma once

#include "kernels/common/work.cuh"

namespace fastgemm {

inline constexpr int kSampledRows = 8;

struct RowSample {
  int wide;
  int wide_or_sparse;
};

template <int kSpan>
FASTGEMM_DEVICE RowSample sample_rows(const RowSummary* first, int rows_left) {
  // A whole tile's step is odd, and so meets all phases of a pattern that repeats.
  const int step = (least(rows_left, kSpan) - 1) / kSampledRows;
  std::uint32_t counts = 0;  // two in one register, which is all that a producer can spare
#pragma unroll
  for (int i = 0; i < kSampledRows; ++i) {
    const RowSummary& row = first[i * step];
    counts += row.wide | (row.wide | row.sparse) << 8;
  }
  return {static_cast<int>(counts & 0xff), static_cast<int>(counts >> 8)};
}

// For the kRows x kCols results from `row` and `work.col` on. Both operands need summaries.
template <int kRows, int kCols>
FASTGEMM_DEVICE bool needs_full_range(const GemmArgs& args, const Work& work, int row) {
  if (!args.guard.chooses) return false;
  const RowSample a =
      sample_rows<kRows>(args.guard.a.of(work.batch, work.slice) + row, args.m - row);
  if (a.wide_or_sparse == 0) return false;
  const RowSample b =
      sample_rows<kCols>(args.guard.b.of(work.batch, work.slice) + work.col, args.n - work.col);
  // The full range takes twice as long, so trying pays until half of the results fail.
  const int failing = a.wide * b.wide_or_sparse + a.wide_or_sparse * b.wide - a.wide * b.wide;
  return 2 * failing > kSampledRows * kSampledRows;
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
