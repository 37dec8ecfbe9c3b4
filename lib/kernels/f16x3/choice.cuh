// Chooses, before a tile is multiplied, whether three FP16 products are worth trying.
//
// They fail where a row's peak misses the other row's large values, so that the result is made of
// values that lost their bits. That is likely if both rows are lossy, if one is very lossy and the
// other uneven, or if one is spiky and the other has zeros. A tile's rows are held against all of
// B, so that whole bands of C go to the repair, which can gather those without waste. A wrong guess
// costs only time, so only a sample of the rows is looked at.
#pragma once

#include "kernels/common/work.cuh"

namespace fastgemm {

// Counts of sampled rows, in one register, which is all that a producer can spare.
class RowSample {
 public:
  template <int kCount>
  static FASTGEMM_DEVICE RowSample of(const RowSummary* first, int rows) {
    // With a power of two of rows the step is odd, and meets all phases of a pattern that repeats.
    const int step = (rows - 1) / kCount;
    RowSample sample;
#pragma unroll 8
    for (int i = 0; i < kCount; ++i) {
      const RowSummary& row = first[i * step];
      const unsigned only_uneven = row.uneven & ~row.lossy;
      const unsigned only_has_zeros = row.has_zeros & ~row.uneven & ~row.lossy;
      sample.counts_ += row.lossy << kLossy | row.very_lossy << kVeryLossy | row.spiky << kSpiky |
                        only_uneven << kOnlyUneven | only_has_zeros << kOnlyHasZeros;
    }
    return sample;
  }

  FASTGEMM_DEVICE bool is_negligible() const { return counts_ == 0; }
  FASTGEMM_DEVICE int failing_pairs(const RowSample& other) const {
    const auto either_way = [&](Kind first, Kind second) {
      return count(first) * other.count(second) + count(second) * other.count(first);
    };
    return count(kLossy) * other.count(kLossy) + either_way(kVeryLossy, kOnlyUneven) +
           either_way(kSpiky, kOnlyHasZeros);
  }

 private:
  // Where each count's five bits start.
  enum Kind : std::uint8_t {
    kLossy = 0,
    kVeryLossy = 5,
    kSpiky = 10,
    kOnlyUneven = 15,
    kOnlyHasZeros = 20
  };

  FASTGEMM_DEVICE int count(Kind kind) const { return static_cast<int>(counts_ >> kind & 31); }

  unsigned counts_ = 0;
};

// For the kRows rows from `row` on. Both operands need summaries.
template <int kRows>
FASTGEMM_DEVICE bool needs_full_range(const GemmArgs& args, const Work& work, int row) {
  constexpr int kFew = 8;
  constexpr int kMany = 16;
  if (!args.guard.chooses) return false;
  const RowSummary* const a = args.guard.a.of(work.batch, work.slice);
  const auto own = RowSample::of<kFew>(a + row, least(args.m - row, kRows));
  if (own.is_negligible()) return false;
  const auto b = RowSample::of<kMany>(args.guard.b.of(work.batch, work.slice), args.n);
  if (4 * own.failing_pairs(b) > 3 * kFew * kMany) return true;
  // The full range takes twice as long, so trying pays until half of the results fail. In doubt all
  // tiles do the same, since blocks that skip theirs would only wait for the others.
  return 2 * RowSample::of<kMany>(a, args.m).failing_pairs(b) > kMany * kMany;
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
