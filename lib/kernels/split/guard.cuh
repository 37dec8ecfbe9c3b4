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

  // For an A that was split in registers. Its sums are in its own units, and may be anything.
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], float (&sums)[kCount]) const {
    constexpr float kCannotOverflow = 0x1p90F;
    float totals[2] = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const Position held = accumulator_position(lane_index(), i);
      if (at_.col + held.col < args_.n)
        totals[accumulator_position(0, i).row / 8] += fabsf(sums[i]);
    }
    const auto is_tame = [&](int half) { return !has_row(half) || totals[half] < kCannotOverflow; };
    return resolve_all(a, is_tame(0) && is_tame(1), sums, sums);
  }

 private:
  // Returns whether C must keep any of its old values. `parts` are any partial sums within `sums`:
  // where terms cancel, they show that the terms were large, and so spare the element a repair.
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], bool a_is_plain, float (&sums)[kCount],
                                   const float (&parts)[kCount]) const {
    // Each lane looks at one column of every word.
    float factors[kWords];
    float losses[kWords];
    bool lossless =
        a_is_plain && (!has_row(0) || a[0].loss == 0) && (!has_row(1) || a[1].loss == 0);
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const RowSummary b = summary_of_b(word * kMarksPerWord + lane_index());
      factors[word] = plain_factor(b);
      losses[word] = is_plain(b) ? b.loss : INFINITY;
      lossless &= losses[word] == 0;
    }
    float least_magnitude[kWords][2] = {};
    const bool checks = ptx::warp_any(!lossless);
    if (checks) bound_magnitudes(sums, parts, least_magnitude);

    bool marked = false;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      float* const word_sums = &sums[word * kPerWord];
      if (checks &&
          ptx::warp_any(!is_sound(a, losses[word], least_magnitude[word]) || !a_is_plain)) {
        marked |= check_word(a, word * kMarksPerWord, least_magnitude[word], word_sums);
      } else {
        unscale_word(a, factors[word], word_sums);
      }
    }
    return ptx::warp_any(marked) && args_.out.beta != 0;
  }

  // One lower bound for eight neighbours is nearly as good as one each, in far fewer registers.
  FASTGEMM_DEVICE void bound_magnitudes(const float (&sums)[kCount], const float (&parts)[kCount],
                                        float (&least_magnitude)[kWords][2]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float magnitude = fabsf(parts[i]) + fabsf(sums[i] - parts[i]);
      float& bound = least_magnitude[i / kPerWord][accumulator_position(0, i).row / 8];
      bound = i % kPerWord == 0 || i % kPerWord == 2 ? magnitude : fminf(bound, magnitude);
    }
    // Sums past the edge may be anything, and must not sway the verdict on their neighbours.
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      if (args_.n - at_.col - word * kMarksPerWord < kMarksPerWord) {
        least_magnitude[word][0] = least_magnitude[word][1] = 0;
      }
    }
  }

  FASTGEMM_DEVICE bool has_row(int half) const { return at_.row + 8 * half < args_.m; }

  FASTGEMM_DEVICE const RowSummary& summary_of_b(int col) const {
    return b_rows_[least(at_.col + col, args_.n - 1)];
  }

  // Nearly always, even the least of a lane's sums can bear the worst harm in the whole word.
  FASTGEMM_DEVICE bool is_sound(const RowSummary (&a)[2], float lanes_loss,
                                const float (&least_magnitude)[2]) const {
    const float b_loss = __uint_as_float(ptx::warp_max(magnitude_bits(lanes_loss)));
    const auto bears_it = [&](int half) {
      const float harm = a[half].loss * kLargestPeak + b_loss * fabsf(a[half].signed_peak);
      return !has_row(half) || harm <= args_.guard.tolerance * least_magnitude[half];
    };
    return bears_it(0) && bears_it(1);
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
    std::uint32_t bits[2] = {};
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const Position offset = accumulator_position(0, i);
      const int half = offset.row / 8;
      const int col = word_col + first_col + offset.col;
      sums[i] = resolve(args_.guard, a[half], summary_of_b(col), sums[i],
                        fmaxf(fabsf(sums[i]), least_magnitude[half]), bias_);
      if (is_nan(sums[i]) && at_.col + col < args_.n) bits[half] |= 1U << offset.col;
    }
    bool marked = false;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (bits[half] == 0 || !has_row(half) || !args_.guard.checks) continue;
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
