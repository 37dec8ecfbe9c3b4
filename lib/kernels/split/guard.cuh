// The guard in a tensor-core epilogue: unscales a warp's sums, and marks those that need repair.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/work.cuh"
#include "kernels/split/arithmetic.cuh"

namespace fastgemm {

// Marked sums are NaN. Their elements of C stay unwritten, since the repair needs the old value.
struct KeepUnmarked {
  bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/, float sum) const {
    return !is_nan(sum);
  }
};

// Resolves a strip of 16 rows by 2 * kCount columns, held as mma.sync and wgmma hold it.
template <int kCount>
class StripGuard {
  static constexpr int kPerWord = 16 * kMarksPerWord / kWarpSize;
  static constexpr int kWords = kCount / kPerWord;

 public:
  // `bias` is the share of a sum that the kernel's tensor cores are expected to truncate away.
  FASTGEMM_DEVICE StripGuard(const GemmArgs& args, const Work& work, Position corner, float bias)
      : args_(args),
        at_{work.layer, work.row + corner.row + accumulator_position(lane_index(), 0).row,
            work.col + corner.col},
        a_rows_(args.guard.a.of(work.batch, work.slice)),
        b_rows_(args.guard.b.of(work.batch, work.slice)),
        bias_(bias) {}

  // For an A that the pre-pass split.
  FASTGEMM_DEVICE bool resolve_all(float (&sums)[kCount], const float (&parts)[kCount]) const {
    const RowSummary a[2] = {a_rows_[least(at_.row, args_.m - 1)],
                             a_rows_[least(at_.row + 8, args_.m - 1)]};
    return resolve_all(a, is_plain(a[0]) && is_plain(a[1]), sums, parts);
  }

  // Returns whether C must keep any of its old values. `parts` are any partial sums within `sums`:
  // where terms cancel, they show that the terms were large, and so spare the element a repair.
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], bool a_is_plain, float (&sums)[kCount],
                                   const float (&parts)[kCount]) const {
    // One lower bound for each eight neighbours is nearly as good as one each, in far fewer
    // registers.
    float least_magnitude[kWords][2];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float magnitude = fabsf(parts[i]) + fabsf(sums[i] - parts[i]);
      float& bound = least_magnitude[i / kPerWord][accumulator_position(0, i).row / 8];
      bound = i % kPerWord == 0 || i % kPerWord == 2 ? magnitude : fminf(bound, magnitude);
    }
    // Each lane looks at one column of every word. A factor of 0 stands for one that is not plain.
    float factors[kWords];
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      ptx::settle(least_magnitude[word]);
      const RowSummary b = summary_of_b(word * kMarksPerWord + lane_index());
      factors[word] = a_is_plain && is_plain(b) ? plain_factor(b) : 0;
    }

    bool marked = false;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      float* const word_sums = &sums[word * kPerWord];
      if (ptx::warp_any(factors[word] == 0)) {
        marked |= check_word(a, word * kMarksPerWord, least_magnitude[word], word_sums);
      } else {
        unscale_word(a, factors[word], word_sums);
      }
    }
    return ptx::warp_any(marked) && args_.out.beta != 0;
  }

 private:
  FASTGEMM_DEVICE RowSummary summary_of_b(int col) const {
    return b_rows_[least(at_.col + col, args_.n - 1)];
  }

  FASTGEMM_DEVICE void unscale_word(const RowSummary (&a)[2], float lanes_factor,
                                    float* sums) const {
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      if (accumulator_position(0, i).row != 0) continue;
      const float b = ptx::shuffle_from(lanes_factor, accumulator_position(lane_index(), i).col);
      sums[i] = resolve_plain(plain_factor(a[0]), b, sums[i], bias_);
      sums[i + 2] = resolve_plain(plain_factor(a[1]), b, sums[i + 2], bias_);
    }
  }

  // Returns whether this lane marked anything.
  FASTGEMM_DEVICE bool check_word(const RowSummary (&a)[2], int word_col,
                                  const float (&least_magnitude)[2], float* sums) const {
    const int first_col = accumulator_position(lane_index(), 0).col;
    // Sums past the edge may be anything, and must not sway the verdict on their neighbours.
    const bool at_edge = args_.n - at_.col - word_col < kMarksPerWord;
    std::uint32_t bits[2] = {};
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const Position offset = accumulator_position(0, i);
      const int half = offset.row / 8;
      const int col = word_col + first_col + offset.col;
      sums[i] = resolve(args_.guard, a[half], summary_of_b(col), sums[i],
                        fmaxf(fabsf(sums[i]), at_edge ? 0 : least_magnitude[half]), bias_);
      if (is_nan(sums[i]) && at_.col + col < args_.n) bits[half] |= 1U << offset.col;
    }
    bool marked = false;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (bits[half] == 0 || at_.row + 8 * half >= args_.m || !args_.guard.checks) continue;
      set_marks(at_.row + 8 * half, at_.col + word_col, bits[half] << first_col);
      marked = true;
    }
    return marked;
  }

  FASTGEMM_DEVICE void set_marks(int row, int first_col, std::uint32_t bits) const {
    const Marks& marks = args_.guard.marks;
    *marks.any = 1;
    if (!args_.swapped) {
      atomicOr(marks.word(at_.layer, row, first_col), bits);
      return;
    }
#pragma unroll 1
    for (; bits != 0; bits &= bits - 1) {
      const int c_row = first_col + __ffs(static_cast<int>(bits)) - 1;
      atomicOr(marks.word(at_.layer, c_row, row), 1U << row % kMarksPerWord);
    }
  }

  const GemmArgs& args_;
  Target at_;
  const RowSummary* a_rows_;
  const RowSummary* b_rows_;
  float bias_;
};

}  // namespace fastgemm
