// The guard in a tensor-core epilogue: unscales a warp's sums, looks up the results of selections,
// and marks those that need repair.
#pragma once

#include <cstring>

#include "kernels/common/epilogue.cuh"
#include "kernels/common/work.cuh"
#include "kernels/f16x3/arithmetic.cuh"
#include "kernels/f16x3/lookup.cuh"

namespace fastgemm {

// Marked elements of C stay unwritten, since the repair needs the old value.
struct KeepUnmarked {
  bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/, float sum) const {
    return !is_marked(sum);
  }
};

// Resolves a strip of 16 rows by 2 * kCount columns, held as mma.sync and wgmma hold it. A word is
// 32 of its columns.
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
        batch_(work.batch),
        a_rows_(args.guard.a.of(work.batch, work.slice)),
        b_rows_(args.guard.b.of(work.batch, work.slice)),
        bias_(bias) {}

  // Before the product, so that the epilogue finds its summaries in the L1 cache.
  FASTGEMM_DEVICE void prefetch(bool a_has_summaries) const {
    if (a_has_summaries) ptx::prefetch(&a_rows_[row_of(lane_index() % 2)]);
#pragma unroll
    for (int word = 0; word < kWords; ++word)
      ptx::prefetch(&b_rows_[col_of(word * kMarksPerWord + lane_index())]);
  }

  // For an A that the pre-pass split.
  FASTGEMM_DEVICE bool resolve_all(float (&sums)[kCount], const float (&parts)[kCount]) const {
    const RowSummary a[2] = {read(a_rows_[row_of(0)]), read(a_rows_[row_of(1)])};
    return resolve_all(a, true, sums, parts);
  }

  // For an A that was split in registers. Its sums are in its own units, and may be anything.
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], float (&sums)[kCount]) const {
    constexpr float kCannotOverflow = 0x1p90F;
    float totals[2] = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (has_col(accumulator_position(lane_index(), i).col)) totals[half_of(i)] += fabsf(sums[i]);
    }
    const auto cannot_overflow = [&](int half) {
      return !has_row(half) || totals[half] < kCannotOverflow;
    };
    return resolve_all(a, cannot_overflow(0) && cannot_overflow(1), sums, sums);
  }

 private:
  // Lower bounds on the sums of the terms' magnitudes, in this lane's two rows. The least for eight
  // neighbours is nearly as good as one each, in far fewer registers.
  struct Magnitudes {
    float least[kWords][2];
    float greatest[2];
  };

  // Returns whether C must keep any of its old values. `parts` are any partial sums within `sums`:
  // where terms cancel, they show that the terms were large, and so spare the element a repair.
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], bool cannot_overflow,
                                   float (&sums)[kCount], const float (&parts)[kCount]) const {
    // Each lane looks at one column of every word. Branches would keep these reads apart.
    const bool a_is_plain = cannot_overflow & is_plain(a[0]) & is_plain(a[1]);
    bool lossless = a_is_plain & (a[0].loss == 0) & (a[1].loss == 0);
    bool inexact = (!has_row(0) | has_many_bits(a[0])) & (!has_row(1) | has_many_bits(a[1]));
    bool selects = greatest(a[0].only, a[1].only) != kNotASelection;
    bool meets_uneven = false;
    float factors[kWords];
    float grains[kWords];
    float losses[kWords];
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const RowSummary b = read(b_rows_[col_of(word * kMarksPerWord + lane_index())]);
      factors[word] = plain_factor(b);
      grains[word] = grain_factor(b);
      losses[word] = is_plain(b) ? b.loss : INFINITY;
      lossless &= losses[word] == 0;
      inexact &= has_many_bits(b);
      selects |= b.only != kNotASelection;
      meets_uneven |= b.uneven != 0;
    }
    meets_uneven = ptx::warp_any(meets_uneven);
    const float biases[2] = {bias_for(meets_uneven | (a[0].uneven != 0), bias_),
                             bias_for(meets_uneven | (a[1].uneven != 0), bias_)};
    Magnitudes magnitudes{};
    std::uint32_t doubtful = 0;
    if (ptx::warp_any(!lossless)) {
      bound_magnitudes(sums, parts, magnitudes);
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        const bool within_tolerance =
            is_within_tolerance(a, losses[word], magnitudes.least[word], magnitudes.greatest);
        doubtful |= within_tolerance & a_is_plain ? 0 : 1U << word;
      }
      doubtful = ptx::warp_or(doubtful);
    }
    // Most rows have so many bits that no sum is exact, which spares a test for each element.
    if (ptx::warp_any(doubtful != 0 || !inexact)) {
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        if ((doubtful >> word & 1) == 0)
          unscale_word<true>(a, biases, factors[word], grains[word], &sums[word * kPerWord]);
      }
    } else {
#pragma unroll
      for (int word = 0; word < kWords; ++word)
        unscale_word<false>(a, biases, factors[word], 0, &sums[word * kPerWord]);
    }
    const bool marked = doubtful != 0 && check_words(a, biases, doubtful, magnitudes, sums);
    if (ptx::warp_any(selects) && args_.guard.checks) look_up_selections(a, sums);
    return marked && args_.out.transform.reads_c();
  }

  // In one load, rather than one for each field.
  static FASTGEMM_DEVICE RowSummary read(const RowSummary& from) {
    const auto words = memory_as<Run<std::uint32_t, 4>>(&from);
    RowSummary summary;
    memcpy(&summary, &words, sizeof summary);
    return summary;
  }

  static constexpr int half_of(int index) { return accumulator_position(0, index).row / 8; }
  FASTGEMM_DEVICE bool has_row(int half) const { return at_.row + 8 * half < args_.m; }
  FASTGEMM_DEVICE bool has_col(int col) const { return at_.col + col < args_.n; }
  // Past the edge, the last row or column stands in.
  FASTGEMM_DEVICE int row_of(int half) const { return least(at_.row + 8 * half, args_.m - 1); }
  FASTGEMM_DEVICE int col_of(int col) const { return least(at_.col + col, args_.n - 1); }

  FASTGEMM_DEVICE void bound_magnitudes(const float (&sums)[kCount], const float (&parts)[kCount],
                                        Magnitudes& bounds) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      float& least = bounds.least[i / kPerWord][half_of(i)];
      float& greatest = bounds.greatest[half_of(i)];
      if (i % kPerWord == 0 || i % kPerWord == 2) least = INFINITY;
      // Sums past the edge may be anything, and must not affect the check of their neighbours.
      const float magnitude = has_col(accumulator_position(lane_index(), i).col)
                                  ? fabsf(parts[i]) + fabsf(sums[i] - parts[i])
                                  : NAN;
      least = fminf(least, magnitude);
      greatest = fmaxf(greatest, magnitude);
    }
  }

  // Nearly always, even the least of a lane's sums tolerates the worst error in the whole word.
  FASTGEMM_DEVICE bool is_within_tolerance(const RowSummary (&a)[2], float lanes_loss,
                                           const float (&least)[2],
                                           const float (&greatest)[2]) const {
    const float b_loss = __uint_as_float(ptx::warp_max(magnitude_bits(lanes_loss)));
    const auto tolerates = [&](int half) {
      const float error = a[half].loss * kLargestPeak + b_loss * a[half].peak;
      const float tolerated = tolerated_error(args_.guard.tolerances, least[half], greatest[half]);
      return !has_row(half) | (error <= fminf(tolerated, FLT_MAX));
    };
    return tolerates(0) & tolerates(1);
  }

  template <bool kMayBeExact>
  FASTGEMM_DEVICE void unscale_word(const RowSummary (&a)[2], const float (&biases)[2],
                                    float lanes_factor, float lanes_grain, float* sums) const {
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      if (half_of(i) != 0) continue;
      const int col = accumulator_position(lane_index(), i).col;
      const float factor = ptx::shuffle_from(lanes_factor, col);
      const float grain = kMayBeExact ? ptx::shuffle_from(lanes_grain, col) : 0;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        float& sum = sums[i + 2 * half];
        sum = kMayBeExact ? unbiased(sum, grain_factor(a[half]), grain, biases[half])
                          : fmaf(sum, biases[half], sum);
        sum *= plain_factor(a[half]) * factor;
      }
    }
  }

  // Takes the `doubtful` words element by element. Returns whether the warp marked anything.
  FASTGEMM_DEVICE bool check_words(const RowSummary (&a)[2], const float (&biases)[2],
                                   std::uint32_t doubtful, const Magnitudes& magnitudes,
                                   float (&sums)[kCount]) const {
    bool marked = false;
    // A real loop, so that the long part is in the kernel once.
#pragma unroll 1
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int word = __ffs(static_cast<int>(doubtful)) - 1;
      float held[kPerWord] = {};
      float least[2] = {};
      static_for<kWords>([&](auto each) {
        if (word != each) return;
#pragma unroll
        for (int i = 0; i < kPerWord; ++i) held[i] = sums[each * kPerWord + i];
        least[0] = magnitudes.least[each][0];
        least[1] = magnitudes.least[each][1];
      });
      marked |= check_word(a, biases, word * kMarksPerWord, least, magnitudes.greatest, held);
      static_for<kWords>([&](auto each) {
        if (word != each) return;
#pragma unroll
        for (int i = 0; i < kPerWord; ++i) sums[each * kPerWord + i] = held[i];
      });
    }
    return ptx::warp_any(marked);
  }

  // Returns whether this lane marked anything.
  FASTGEMM_DEVICE bool check_word(const RowSummary (&a)[2], const float (&biases)[2], int word_col,
                                  const float (&least)[2], const float (&greatest)[2],
                                  float (&sums)[kPerWord]) const {
    const Guard& guard = args_.guard;
    const int first_col = accumulator_position(lane_index(), 0).col;
    std::uint32_t bits[2] = {};
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const int half = half_of(i);
      const int col = word_col + first_col + accumulator_position(0, i).col;
      const RowSummary b = read(b_rows_[col_of(col)]);
      const float tolerated =
          tolerated_error(guard.tolerances, fmaxf(fabsf(sums[i]), least[half]), greatest[half]);
      sums[i] = resolve(guard, a[half], b, sums[i], tolerated, biases[half]);
      bits[half] |= is_marked(sums[i]) & has_col(col) ? 1U << accumulator_position(0, i).col : 0;
    }
    bool marked = false;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (bits[half] == 0 || !has_row(half)) continue;
      set_marks(at_.row + 8 * half, at_.col + word_col, bits[half] << first_col);
      marked = true;
    }
    return marked;
  }

  FASTGEMM_DEVICE void look_up_selections(const RowSummary (&a)[2], float (&sums)[kCount]) const {
    const StripLookup<kCount> lookup(args_, batch_, {at_.row, at_.col});
    if (ptx::warp_any(a[0].only != kNotASelection || a[1].only != kNotASelection))
      lookup.look_up_rows({a[0].only, a[1].only}, sums);
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const int only = b_rows_[col_of(word * kMarksPerWord + lane_index())].only;
      if (ptx::warp_any(only != kNotASelection))
        lookup.look_up_columns(word * kMarksPerWord, only, &sums[word * kPerWord]);
    }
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
  int batch_;
  const RowSummary* a_rows_;
  const RowSummary* b_rows_;
  float bias_;
};

}  // namespace fastgemm
