// A selection is a row with one value that is not zero, as a permutation's and a one-hot row are.
// Each of its results is a single term, which is read from the caller's operands. So it keeps all
// 24 bits, where two halves keep 22.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

// For a warp's strip of sums. A sum that is NaN stays: it met an Inf or a NaN, at another k.
template <int kCount>
class StripLookup {
 public:
  // This lane's upper row, and the strip's first column.
  FASTGEMM_DEVICE StripLookup(const GemmArgs& args, int batch, Position corner)
      : args_(args), batch_(batch), corner_(corner) {}

  // `only` has the k that each of this lane's two rows selects, or kNotASelection.
  FASTGEMM_DEVICE void look_up_rows(const int (&only)[2], float (&sums)[kCount]) const {
    float values[2] = {};
    float terms[2][kCount / 2] = {};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (only[half] == kNotASelection) continue;
      values[half] = *element(args_.guard.unsplit_a, row_of(half), only[half]);
      read_line_of_b(only[half], terms[half]);
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int half = i / 2 % 2;
      if (only[half] != kNotASelection)
        replace(sums[i], values[half], terms[half][i / 4 * 2 + i % 2]);
    }
  }

  // For the 32 columns from `word_col` on, of which each lane has one's `only`.
  FASTGEMM_DEVICE void look_up_columns(int word_col, int lanes_only, float* sums) const {
    constexpr int kPerWord = 16;
    const Operand& a = args_.guard.unsplit_a;
    const int col = least(corner_.col + word_col + lane_index(), args_.n - 1);
    const float lanes_value = *element(args_.guard.unsplit_b, col, greatest(lanes_only, 0));
    const float* const rows[2] = {element(a, row_of(0), 0), element(a, row_of(1), 0)};
    int only[kPerWord];
    float terms[kPerWord];
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      const int half = i / 2 % 2;
      only[i] = half == 1
                    ? only[i - 2]
                    : ptx::shuffle_from(lanes_only, accumulator_position(lane_index(), i).col);
      terms[i] = only[i] != kNotASelection ? rows[half][a.offset(0, 0, 1) * only[i]] : 0;
    }
#pragma unroll
    for (int i = 0; i < kPerWord; ++i) {
      if (i / 2 % 2 == 1) continue;
      const float value = ptx::shuffle_from(lanes_value, accumulator_position(lane_index(), i).col);
      if (only[i] == kNotASelection) continue;
      replace(sums[i], value, terms[i]);
      replace(sums[i + 2], value, terms[i + 2]);
    }
  }

 private:
  // This lane's columns, at one k.
  FASTGEMM_DEVICE void read_line_of_b(int l, float (&terms)[kCount / 2]) const {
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

  // As a sum that starts at zero, it is never a negative zero.
  static FASTGEMM_DEVICE void replace(float& sum, float a, float b) {
    if (!is_nan(sum)) sum = fmaf(a, b, 0.0F);
  }

  const GemmArgs& args_;
  int batch_;
  Position corner_;
};

}  // namespace fastgemm
