// A short row has one value that is not zero, as a permutation's has, or a few small whole numbers
// or powers of two, as a stencil's has. FMA often sums its results exactly, where two halves would
// drop the last bits of the other operand. So they are summed again by FMA, in the order of k, from
// the caller's own operands.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

template <int kCount>
FASTGEMM_DEVICE std::uint32_t bits_of_all(const float (&values)[kCount]) {
  std::uint32_t bits = 0;
#pragma unroll
  for (const float value : values) bits |= __float_as_uint(value);
  return bits;
}

// Whether no value has more than 8 significant bits.
template <int kCount>
FASTGEMM_DEVICE bool have_few_bits(const float (&values)[kCount]) {
  return (bits_of_all(values) & 0xffffU) == 0;
}

// One bit for each value.
template <int kCount>
FASTGEMM_DEVICE std::uint32_t nonzeros_in(const float (&values)[kCount]) {
  std::uint32_t nonzeros = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) nonzeros |= values[i] != 0 ? 1U << i : 0;
  return nonzeros;
}

FASTGEMM_DEVICE bool is_short_row(int nonzeros, bool has_few_bits) {
  return nonzeros >= 1 && nonzeros <= (has_few_bits ? kMostShortTerms : 1);
}

// The terms that the split pre-pass found in a row. `next` gives each one's k, and then kNoTerm.
class ListedTerms {
 public:
  FASTGEMM_DEVICE ListedTerms(const RowSummary& row, const LaterTerms& later)
      : next_(row.first_term), later_(row.has_later_terms != 0 ? later.at : nullptr) {}

  FASTGEMM_DEVICE int next() {
    const int l = next_;
    next_ = l != kNoTerm && later_ != nullptr ? *later_++ : kNoTerm;
    return l;
  }

 private:
  int next_;
  const int* later_;
};

// All terms of one short row, in a lane's registers.
class HeldTerms {
 public:
  // The row's values are `step` apart.
  template <class NextTerm>
  FASTGEMM_DEVICE HeldTerms(NextTerm next_term, const float* row, std::int64_t step) {
#pragma unroll
    for (int& l : l_) l = next_term();
#pragma unroll
    for (int i = 0; i < kMostShortTerms; ++i)
      values_[i] = l_[i] != kNoTerm ? row[l_[i] * step] : -0.0F;  // adding -0 changes no sum
  }

  FASTGEMM_DEVICE bool has_any() const { return l_[0] != kNoTerm; }

  FASTGEMM_DEVICE float times(const float* k_major_row) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kMostShortTerms; ++i)
      sum = fmaf(values_[i], l_[i] != kNoTerm ? k_major_row[l_[i]] : 0.0F, sum);
    return sum;
  }

 private:
  int l_[kMostShortTerms];
  float values_[kMostShortTerms];
};

// For a warp's strip of sums. A sum that is NaN stays: it met an Inf or a NaN, at another k.
//
// It usually adds one term to all sums at a time. But with many terms in a K-major operand, that
// would read each cache line from L2 again and again. The warp then finishes one or two of
// that operand's rows at a time.
template <int kCount>
class ShortSums {
 public:
  // This lane's upper row, and the strip's first column.
  FASTGEMM_DEVICE ShortSums(const GemmArgs& args, int batch, Position corner)
      : args_(args), batch_(batch), corner_(corner) {}

  // Takes the terms of this lane's two rows. A row that is not short has none.
  template <class Terms>
  FASTGEMM_DEVICE void redo_rows(Terms upper, Terms lower, float (&sums)[kCount]) const {
    if (args_.guard.unsplit_b.major == Major::k && (has_many(upper) || has_many(lower)))
      return redo_rows_column_by_column(upper, lower, sums);
    int l[2] = {upper.next(), lower.next()};
    bool is_first = true;
#pragma unroll 1
    do {
      float values[2] = {};
      float others[2][kCount / 2] = {};
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        if (l[half] == kNoTerm) continue;
        values[half] = *element(args_.guard.unsplit_a, row_of(half), l[half]);
        read_columns(l[half], others[half]);
      }
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const int half = i / 2 % 2;
        if (l[half] != kNoTerm)
          add_term(sums[i], values[half], others[half][i / 4 * 2 + i % 2], is_first);
      }
      is_first = false;
      l[0] = upper.next();
      l[1] = lower.next();
    } while (ptx::warp_any(greatest(l[0], l[1]) != kNoTerm));
  }

  // For the 32 columns from `word_col` on, of which each lane has one's terms.
  FASTGEMM_DEVICE void redo_columns(int word_col, ListedTerms lanes_terms, float* sums) const {
    const Operand& a = args_.guard.unsplit_a;
    const int col = least(corner_.col + word_col + lane_index(), args_.n - 1);
    if (a.major == Major::k && has_many(lanes_terms))
      return redo_columns_row_by_row(col, lanes_terms, sums);
    const float* const rows[2] = {element(a, row_of(0), 0), element(a, row_of(1), 0)};
    int lanes_l = lanes_terms.next();
    bool is_first = true;
#pragma unroll 1
    do {
      const float lanes_value = *element(args_.guard.unsplit_b, col, greatest(lanes_l, 0));
      int l[kPerWord];
      float others[kPerWord];
#pragma unroll
      for (int i = 0; i < kPerWord; ++i) {
        const int half = i / 2 % 2;
        l[i] = half == 1 ? l[i - 2]
                         : ptx::shuffle_from(lanes_l, accumulator_position(lane_index(), i).col);
        others[i] = l[i] != kNoTerm ? rows[half][a.offset(0, 0, 1) * l[i]] : 0;
      }
#pragma unroll
      for (int i = 0; i < kPerWord; ++i) {
        if (i / 2 % 2 == 1) continue;
        const float value =
            ptx::shuffle_from(lanes_value, accumulator_position(lane_index(), i).col);
        if (l[i] == kNoTerm) continue;
        add_term(sums[i], value, others[i], is_first);
        add_term(sums[i + 2], value, others[i + 2], is_first);
      }
      is_first = false;
      lanes_l = lanes_terms.next();
    } while (ptx::warp_any(lanes_l != kNoTerm));
  }

 private:
  static constexpr int kPerWord = 16;

  template <class Terms>
  static FASTGEMM_DEVICE bool has_many(Terms terms) {
    constexpr int kMostFewTerms = 3;
#pragma unroll
    for (int i = 0; i < kMostFewTerms; ++i) terms.next();
    return ptx::warp_any(terms.next() != kNoTerm);
  }

  // Four lanes have two rows. They work out the four sums that one of them has in 8 columns.
  template <class Terms>
  FASTGEMM_DEVICE void redo_rows_column_by_column(Terms upper, Terms lower,
                                                  float (&sums)[kCount]) const {
    const Operand& a = args_.guard.unsplit_a;
    const int first_lane = lane_index() & ~3;
    const int half = lane_index() / 2 % 2;
    const auto next_term = [&] {
      const int l[2] = {upper.next(), lower.next()};
      return half == 0 ? l[0] : l[1];
    };
    const HeldTerms terms(next_term, element(a, row_of(half), 0), a.offset(0, 0, 1));
    const std::uint32_t is_short = ptx::warp_ballot(terms.has_any()) >> first_lane;
#pragma unroll 1
    for (int owner = 0; owner < 4; ++owner) {
      const std::uint32_t wanted = owner == lane_index() % 4 ? is_short : 0;
#pragma unroll
      for (int first = 0; first < kCount; first += 4) {
        const int col = corner_.col + accumulator_position(owner, first).col + lane_index() % 2;
        const float found = terms.times(k_major_row(args_.guard.unsplit_b, col, args_.n));
#pragma unroll
        for (int i = 0; i < 4; ++i)
          replace(sums[first + i], wanted >> i, ptx::shuffle_from(found, first_lane + i));
      }
    }
  }

  // Each lane works out the sums of its column `col`, and hands them to the lanes with their rows.
  FASTGEMM_DEVICE void redo_columns_row_by_row(int col, ListedTerms listed, float* sums) const {
    const Operand& b = args_.guard.unsplit_b;
    const HeldTerms terms([&] { return listed.next(); }, element(b, col, 0), b.offset(0, 0, 1));
    const Position mine = accumulator_position(lane_index(), 0);
    const std::uint32_t is_short = ptx::warp_ballot(terms.has_any()) >> mine.col;
#pragma unroll 1
    for (int owner = 0; owner < 8; ++owner) {
      const int row = corner_.row - mine.row + owner;
      const float found[2] = {terms.times(k_major_row(args_.guard.unsplit_a, row, args_.m)),
                              terms.times(k_major_row(args_.guard.unsplit_a, row + 8, args_.m))};
      const std::uint32_t wanted = owner == mine.row ? is_short : 0;
#pragma unroll
      for (int i = 0; i < kPerWord; ++i) {
        const Position at = accumulator_position(0, i);
        replace(sums[i], wanted >> at.col, ptx::shuffle_from(found[at.row / 8], mine.col + at.col));
      }
    }
  }

  // Past the edge, the last row stands in.
  FASTGEMM_DEVICE const float* k_major_row(const Operand& operand, int row, int rows) const {
    return ptx::opaque_global(start_of<const float>(operand, batch_) +
                              least(row, rows - 1) * operand.ld);
  }

  static FASTGEMM_DEVICE void replace(float& sum, std::uint32_t if_lowest_bit, float exact) {
    if (((if_lowest_bit & 1) != 0) & !is_nan(sum)) sum = exact;
  }

  // This lane's columns, at one k.
  FASTGEMM_DEVICE void read_columns(int l, float (&terms)[kCount / 2]) const {
    const Operand& b = args_.guard.unsplit_b;
    const int first_col = corner_.col + accumulator_position(lane_index(), 0).col;
    const std::int64_t step = b.offset(0, 1, 0);
    const float* pair = element(b, first_col, l);
#pragma unroll
    for (int i = 0; i < kCount / 2; i += 2, pair = ptx::opaque_global(pair + 8 * step)) {
      const int col = accumulator_position(0, 2 * i).col;
      if (col < args_.n - first_col) terms[i] = pair[0];
      if (col + 1 < args_.n - first_col) terms[i + 1] = pair[step];
    }
  }

  FASTGEMM_DEVICE int row_of(int half) const { return least(corner_.row + 8 * half, args_.m - 1); }

  FASTGEMM_DEVICE const float* element(const Operand& operand, int row, int l) const {
    return start_of<const float>(operand, batch_) + operand.offset(0, row, l);
  }

  static FASTGEMM_DEVICE void add_term(float& sum, float a, float b, bool is_first) {
    if (!is_nan(sum)) sum = fmaf(a, b, is_first ? 0.0F : sum);
  }

  const GemmArgs& args_;
  int batch_;
  Position corner_;
};

}  // namespace fastgemm
