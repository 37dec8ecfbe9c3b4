// Stores a consumer warp's strip straight from its registers, since gathered rows and columns would
// gain nothing from the common epilogue's patches.
#pragma once

#include "kernels/bf16x6/ring.cuh"
#include "kernels/common/epilogue.cuh"

namespace fastgemm::bf16x6 {

// In runs of kLength columns, of which `wanted(row, col)` is asked in C's own terms. Runs longer
// than one need a tile whose columns are a plain range of C's.
template <int kLength, int kCount, class Wanted>
FASTGEMM_DEVICE void store_strip(const Epilogue& out, const Tile& tile, int warp,
                                 const float (&sums)[kCount], Wanted wanted) {
  using Stored = Run<float, kLength>;
  constexpr int kRuns = kSumsPerPatch / kLength;
  const Position mine = place_of_sum(warp, 0);
  const int rows[2] = {tile.rows.at(mine.row), tile.rows.at(mine.row + 1)};
  const bool swapped = kLength == 1 && tile.swapped;
  const std::int64_t row_stride = swapped ? 1 : out.c.ld;
  const std::int64_t col_stride = swapped ? out.c.ld : 1;
  float* const c = static_cast<float*>(out.c.data) + tile.layer * out.c.batch_stride;
  float* const starts[2] = {c + rows[0] * row_stride, c + rows[1] * row_stride};
#pragma unroll
  for (int first = 0; first < kCount; first += kSumsPerPatch) {
    // A patch's old values are all read before any is written, so that their loads overlap.
    float* to[kRuns];
    bool stores[kRuns];
    Stored old[kRuns] = {};
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      const Position offset = accumulator_position(0, first + run * kLength);
      const int row = rows[offset.row / 8];
      const int col = kLength == 1 ? tile.cols.at(mine.col + offset.col)
                                   : tile.cols.first + mine.col + offset.col;
      to[run] = starts[offset.row / 8] + col * col_stride;
      stores[run] = (mine.row + offset.row / 8 < tile.rows.count) &
                    (mine.col + offset.col < tile.cols.count) &
                    wanted(swapped ? col : row, swapped ? row : col);
    }
    if (out.beta != 0) {
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        if (stores[run]) old[run] = memory_as<Stored>(to[run]);
      }
    }
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      Stored result;
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        result.at[i] = scale_and_add(out, sums[first + run * kLength + i], old[run].at[i]);
      }
      if (stores[run]) memory_as<Stored>(to[run]) = result;
    }
  }
}

}  // namespace fastgemm::bf16x6
