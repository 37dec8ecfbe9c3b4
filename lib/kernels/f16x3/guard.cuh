// The guard in a tensor-core epilogue: unscales a warp's sums, redoes those of short rows, and
// marks those that need repair. Its shortcuts look at many elements at once, but change no bit of
// any.
#pragma once

#include <cstring>

#include "kernels/common/epilogue.cuh"
#include "kernels/common/work.cuh"
#include "kernels/f16x3/arithmetic.cuh"
#include "kernels/f16x3/short_sums.cuh"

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
  using Magnitudes = float[kPerWord];

 public:
  // `bias` is the share of a sum that the kernel's tensor cores are expected to truncate away.
  FASTGEMM_DEVICE StripGuard(const GemmArgs& args, const Work& work, Position corner, float bias)
      : args_(args),
        at_{work.layer, work.row + corner.row + accumulator_position(lane_index(), 0).row,
            work.col + corner.col},
        batch_(work.batch),
        slice_(work.slice),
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
    const auto terms_of = [&](int half, bool /*is_short*/) {
      return ListedTerms(a[half], args_.guard.a.later_terms_of(batch_, slice_)[row_of(half)]);
    };
    return resolve_all(a, terms_of, true, sums, parts);
  }

  // For an A that was split in registers. Its sums are in its own units, and may be anything.
  // `terms_of(half, is_short)` gives the terms of this lane's upper or lower row.
  template <class TermsOf>
  FASTGEMM_DEVICE bool resolve_unsplit(const RowSummary (&a)[2], TermsOf terms_of,
                                       float (&sums)[kCount]) const {
    constexpr float kCannotOverflow = 0x1p90F;
    float totals[2] = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (has_col(accumulator_position(lane_index(), i).col)) totals[half_of(i)] += fabsf(sums[i]);
    }
    const auto cannot_overflow = [&](int half) {
      return !has_row(half) || is_nan(a[half].loss) || totals[half] < kCannotOverflow;
    };
    return resolve_all(a, terms_of, cannot_overflow(0) && cannot_overflow(1), sums, sums);
  }

 private:
  // Returns whether C must keep any of its old values. `parts` are any partial sums within `sums`:
  // where terms cancel, they show that the terms were large, and so spare the element a repair.
  template <class TermsOf>
  FASTGEMM_DEVICE bool resolve_all(const RowSummary (&a)[2], TermsOf terms_of, bool cannot_overflow,
                                   float (&sums)[kCount], const float (&parts)[kCount]) const {
    // Each lane looks at one column of every word. Branches would keep these reads apart.
    const bool a_is_plain = cannot_overflow & is_plain(a[0].exponent) & is_plain(a[1].exponent);
    const auto a_exponent =
        static_cast<int>(ptx::warp_max(greatest(greatest<int>(a[0].exponent, a[1].exponent), 0)));
    const unsigned a_risk = ptx::warp_max(greatest<unsigned>(a[0].risk, a[1].risk));
    // A row with a NaN has lost nothing: its sums are NaN, as they should be.
    bool lossless = a_is_plain & !(a[0].loss > 0) & !(a[1].loss > 0);
    bool has_one_bias =
        (!has_row(0) | (a[0].has_many_bits != 0)) & (!has_row(1) | (a[1].has_many_bits != 0));
    std::uint32_t short_words = 0;
    RowOutline b[kWords];
    float losses[kWords];
#pragma unroll
    for (int word = 0; word < kWords; ++word)
      b[word] = read<RowOutline>(b_rows_[col_of(word * kMarksPerWord + lane_index())]);
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const bool is_carried =
          are_plain(a_exponent, b[word].exponent) & !is_declined(args_.guard, a_risk, b[word].risk);
      losses[word] = is_carried ? fmaxf(b[word].loss, 0) : INFINITY;
      lossless &= losses[word] == 0;
      has_one_bias &= b[word].has_many_bits & (b[word].uneven == 0);
      short_words |= static_cast<std::uint32_t>(b[word].is_short) << word;
    }
    const std::uint32_t doubtful =
        ptx::warp_any(!lossless) ? find_doubtful_words(a, a_is_plain, losses, sums, parts) : 0;
    InMemory<Magnitudes[kWords]> storage;
    Magnitudes* const magnitudes = storage.get();
    // Most rows have so many bits that no sum is exact, which spares a test for each element.
    if (__builtin_expect(ptx::warp_any(doubtful != 0 || !has_one_bias), 0)) {
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        if ((doubtful >> word & 1) == 0) {
          unscale_word<true>(a, b[word], &sums[word * kPerWord]);
        } else {
#pragma unroll
          for (int i = 0; i < kPerWord; ++i)
            magnitudes[word][i] = magnitude_at(word * kPerWord + i, sums, parts);
        }
      }
    } else {
#pragma unroll
      for (int word = 0; word < kWords; ++word)
        unscale_word<false>(a, b[word], &sums[word * kPerWord]);
    }
    const bool marked =
        __builtin_expect(doubtful != 0, 0) && check_words(a, doubtful, magnitudes, sums);
    if (__builtin_expect(
            ptx::warp_any((a[0].is_short | a[1].is_short | short_words) != 0) && args_.guard.checks,
            0))
      redo_short_sums(a, terms_of, ptx::warp_or(short_words), sums);
    return marked && args_.out.transform.reads_c();
  }

  // In one load, rather than one for each field.
  template <class Row>
  static FASTGEMM_DEVICE Row read(const Row& from) {
    const auto words = memory_as<Run<std::uint32_t, sizeof(Row) / 4>>(&from);
    Row row;
    memcpy(&row, &words, sizeof row);
    return row;
  }

  static constexpr int half_of(int index) { return accumulator_position(0, index).row / 8; }
  FASTGEMM_DEVICE bool has_row(int half) const { return at_.row + 8 * half < args_.m; }
  FASTGEMM_DEVICE bool has_col(int col) const { return at_.col + col < args_.n; }
  // Past the edge, the last row or column stands in.
  FASTGEMM_DEVICE int row_of(int half) const { return least(at_.row + 8 * half, args_.m - 1); }
  FASTGEMM_DEVICE int col_of(int col) const { return least(at_.col + col, args_.n - 1); }

  // A lower bound on the sum of an element's terms' magnitudes.
  static FASTGEMM_DEVICE float magnitude_at(int i, const float (&sums)[kCount],
                                            const float (&parts)[kCount]) {
    return fabsf(parts[i]) + fabsf(sums[i] - parts[i]);
  }

  // Nearly always, even the least of a lane's sums tolerates the worst harm in its whole word.
  FASTGEMM_DEVICE std::uint32_t find_doubtful_words(const RowSummary (&a)[2], bool a_is_plain,
                                                    const float (&losses)[kWords],
                                                    const float (&sums)[kCount],
                                                    const float (&parts)[kCount]) const {
    std::uint32_t doubtful = 0;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      float least[2] = {INFINITY, INFINITY};
#pragma unroll
      for (int i = word * kPerWord; i < (word + 1) * kPerWord; ++i) {
        // Sums past the edge may be anything.
        if (has_col(accumulator_position(lane_index(), i).col))
          least[half_of(i)] = fminf(least[half_of(i)], magnitude_at(i, sums, parts));
      }
      const float b_loss = __uint_as_float(ptx::warp_max(magnitude_bits(losses[word])));
      const auto tolerates = [&](int half) {
        const float tolerated = fminf(args_.guard.tolerances.each * least[half], FLT_MAX);
        return !has_row(half) | is_nan(a[half].loss) |
               (harm_of(a[half], b_loss, kLargestPeak) <= tolerated);
      };
      doubtful |= tolerates(0) & tolerates(1) & a_is_plain ? 0 : 1U << word;
    }
    return ptx::warp_or(doubtful);
  }

  template <bool kBiasVaries>
  FASTGEMM_DEVICE void unscale_word(const RowSummary (&a)[2], const RowOutline& lanes_b,
                                    float* sums) const {
    const float lanes_factor = plain_factor(lanes_b);
    const std::uint32_t lanes_traits = bias_traits(lanes_b);
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      if (half_of(i) != 0) continue;
      const int col = accumulator_position(lane_index(), i).col;
      const float factor = ptx::shuffle_from(lanes_factor, col);
      const std::uint32_t traits = kBiasVaries ? ptx::shuffle_from(lanes_traits, col) : 0;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        float& sum = sums[i + 2 * half];
        sum = kBiasVaries ? unbiased(sum, bias_traits(a[half]), traits, bias_)
                          : fmaf(sum, bias_for(a[half].uneven != 0, bias_), sum);
        sum *= plain_factor(a[half]) * factor;
      }
    }
  }

  // Takes the `doubtful` words element by element. Returns whether the warp marked anything.
  FASTGEMM_DEVICE bool check_words(const RowSummary (&a)[2], std::uint32_t doubtful,
                                   const Magnitudes* magnitudes, float (&sums)[kCount]) const {
    bool marked = false;
    // A real loop, so that the long part is in the kernel once.
#pragma unroll 1
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int word = __ffs(static_cast<int>(doubtful)) - 1;
      float held[kPerWord] = {};
      static_for<kWords>([&](auto each) {
        if (word != each) return;
#pragma unroll
        for (int i = 0; i < kPerWord; ++i) held[i] = sums[each * kPerWord + i];
      });
      marked |= check_word(a, word * kMarksPerWord, magnitudes[word], held);
      static_for<kWords>([&](auto each) {
        if (word != each) return;
#pragma unroll
        for (int i = 0; i < kPerWord; ++i) sums[each * kPerWord + i] = held[i];
      });
    }
    return marked;
  }

  // The same for one word.
  FASTGEMM_DEVICE bool check_word(const RowSummary (&a)[2], int word_col,
                                  const Magnitudes& magnitudes, float (&sums)[kPerWord]) const {
    const int first_col = accumulator_position(lane_index(), 0).col;
    const RowTraits rows[2] = {RowTraits::of(a[0]), RowTraits::of(a[1])};
    const RowTraits lanes_col = RowTraits::of(read(b_rows_[col_of(word_col + lane_index())]));
    std::uint32_t bits[2] = {};
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      if (half_of(i) != 0) continue;
      const int col = accumulator_position(0, i).col;
      const RowTraits b = lanes_col.in_lane(first_col + col);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        float& sum = sums[i + 2 * half];
        sum = resolve(args_.guard, rows[half], b, sum, magnitudes[i + 2 * half], bias_);
        bits[half] |= is_marked(sum) ? 1U << col : 0;
      }
    }
    const std::uint32_t inside = ptx::warp_ballot(has_col(word_col + lane_index()));
#pragma unroll
    for (int half = 0; half < 2; ++half) bits[half] &= has_row(half) ? inside >> first_col : 0;
    if (!ptx::warp_any((bits[0] | bits[1]) != 0)) return false;
    *args_.guard.marks.any = 1;
    args_.swapped ? mark_columns(word_col, bits) : mark_rows(word_col, bits);
    return true;
  }

  template <class TermsOf>
  FASTGEMM_DEVICE void redo_short_sums(const RowSummary (&a)[2], TermsOf terms_of,
                                       std::uint32_t short_words, float (&sums)[kCount]) const {
    const ShortSums<kCount> strip(args_, batch_, {at_.row, at_.col});
    const bool is_short[2] = {a[0].is_short != 0, a[1].is_short != 0};
    if (ptx::warp_any(is_short[0] || is_short[1]))
      strip.redo_rows(terms_of(0, is_short[0]), terms_of(1, is_short[1]), sums);
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      if ((short_words >> word & 1) == 0) continue;
      const int col = col_of(word * kMarksPerWord + lane_index());
      const RowSummary b = read(b_rows_[col]);
      strip.redo_columns(word * kMarksPerWord,
                         {b, args_.guard.b.later_terms_of(batch_, slice_)[col]},
                         &sums[word * kPerWord]);
    }
  }

  // `bits` has this lane's marks in its two rows, counted from its first column. Four lanes share
  // those rows, and no other warp has any of their words.
  FASTGEMM_DEVICE void mark_rows(int word_col, const std::uint32_t (&bits)[2]) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      std::uint32_t word = bits[half] << accumulator_position(lane_index(), 0).col;
      word |= ptx::shuffle_xor(word, 1);
      word |= ptx::shuffle_xor(word, 2);
      if (word != 0 && lane_index() % 4 == half)
        *args_.guard.marks.word(at_.layer, at_.row + 8 * half, at_.col + word_col) = word;
    }
  }

  // For a transposed C, where each column has half a word. Each lane gathers one column's.
  FASTGEMM_DEVICE void mark_columns(int word_col, const std::uint32_t (&bits)[2]) const {
    const int col = lane_index() & ~6;  // counted from the first of the lanes that have it
    std::uint32_t word = 0;
#pragma unroll 4
    for (int row = 0; row < 8; ++row) {
      const int lane = 4 * row + lane_index() / 2 % 4;
      word |= (ptx::shuffle_from(bits[0], lane) >> col & 1) << row |
              (ptx::shuffle_from(bits[1], lane) >> col & 1) << (row + 8);
    }
    const int first_row = at_.row - lane_index() / 4;
    if (word != 0) {
      atomicOr(args_.guard.marks.word(at_.layer, at_.col + word_col + lane_index(), first_row),
               word << first_row % kMarksPerWord);
    }
  }

  const GemmArgs& args_;
  Target at_;
  int batch_;
  int slice_;
  const RowSummary* a_rows_;
  const RowSummary* b_rows_;
  float bias_;
};

}  // namespace fastgemm
