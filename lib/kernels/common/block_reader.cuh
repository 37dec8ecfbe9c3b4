// Reads 4 rows by 8 k of an FP32 operand into one thread's registers, from either layout. Whatever
// a pre-pass then does with them, it has transposed them for free.
#pragma once

#include "kernels/common/basics.cuh"
#include "kernels/kernels.h"

namespace fastgemm {

inline constexpr int kBlockRows = 4;
inline constexpr int kBlockDepth = 8;

struct RegisterBlock {
  float at[kBlockRows][kBlockDepth];
};

// Elements past the operand's edges are zero.
FASTGEMM_DEVICE RegisterBlock read_block(const RepackArgs& args, bool aligned, int batch, int row,
                                         int l) {
  const float* const first =
      static_cast<const float*>(args.from.data) + args.from.offset(batch, row, l);
  const int rows_left = args.rows - row;
  const int k_left = args.k - l;
  RegisterBlock block;
  const auto read_with = [&](auto load) {
    if (args.from.major == Major::k) {
#pragma unroll
      for (int i = 0; i < kBlockRows; ++i) {
#pragma unroll
        for (int j = 0; j < kBlockDepth; j += 4) {
          const Run<float, 4> run =
              load(first + i * args.from.ld + j, i < rows_left ? k_left - j : 0);
#pragma unroll
          for (int each = 0; each < 4; ++each) block.at[i][j + each] = run.at[each];
        }
      }
    } else {
#pragma unroll
      for (int j = 0; j < kBlockDepth; ++j) {
        const Run<float, 4> run = load(first + j * args.from.ld, j < k_left ? rows_left : 0);
#pragma unroll
        for (int i = 0; i < kBlockRows; ++i) block.at[i][j] = run.at[i];
      }
    }
  };
  if (aligned && rows_left >= kBlockRows && k_left >= kBlockDepth) {
    read_with([](const float* from, int /*valid*/) { return memory_as<Run<float, 4>>(from); });
  } else {
    read_with([](const float* from, int valid) { return load_ragged<4>(from, valid); });
  }
  return block;
}

}  // namespace fastgemm
