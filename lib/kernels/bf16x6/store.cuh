// Stores a consumer warp's strip straight from its registers, since gathered rows and columns would
// gain nothing from the common epilogue's patches.
#pragma once

#include "kernels/bf16x6/ring.cuh"
#include "kernels/common/epilogue.cuh"

namespace fastgemm::bf16x6 {

// Says which elements of C to store. `all` lets a store skip the question.
struct EveryElement {
  static constexpr bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/) const { return true; }
};

// In runs of kLength columns; longer ones need a tile whose columns are a plain range of C's.
template <int kLength, int kCount, class Wanted>
FASTGEMM_DEVICE void store_strip(const Epilogue& out, const Tile& tile, int warp,
                                 const float (&sums)[kCount], const Wanted& wanted) {
  using Stored = Run<float, kLength>;
  constexpr int kRuns = kSumsPerPatch / kLength;
  const Position mine = place_of_sum(warp, 0);
  const int rows[2] = {tile.rows.at(mine.row), tile.rows.at(mine.row + 1)};
  const bool swapped = kLength == 1 && tile.swapped;
  const std::int64_t row_stride = swapped ? 1 : out.c.ld;
  const std::int64_t col_stride = swapped ? out.c.ld : 1;
  float* const c = static_cast<float*>(out.c.data) + tile.layer * out.c.batch_stride;
  const std::int64_t row_offsets[2] = {rows[0] * row_stride, rows[1] * row_stride};
  int lanes_cols[kCount / kSumsPerPatch];
#pragma unroll
  for (int patch = 0; patch < kCount / kSumsPerPatch; ++patch)
    lanes_cols[patch] = tile.cols.at(patch * kPatchCols + lane_index());

#pragma unroll
  for (int patch = 0; patch < kCount / kSumsPerPatch; ++patch) {
    const auto half_of = [](int run) { return accumulator_position(0, run * kLength).row / 8; };
    const auto col_of = [&](int run) {
      return mine.col + accumulator_position(0, run * kLength).col;
    };
    const int first = patch * kPatchCols;
    // Each lane works out one column's address, for all.
    float* const lanes_column = c + lanes_cols[patch] * col_stride;
    float* columns[kRuns];
    std::uint32_t kept = 0;
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      if (half_of(run) == 1) {
        columns[run] = columns[run - 2 / kLength];
      } else if (kLength == 1) {
        columns[run] = ptx::shuffle_global(lanes_column, col_of(run));
      } else {
        columns[run] = c + tile.cols.first + first + col_of(run);
      }
    }
    const auto is_inside = [&](int run) {
      return (mine.row + half_of(run) < tile.rows.count) & (col_of(run) < tile.cols.count - first);
    };
    const auto element = [&](int run) -> Stored& {
      return memory_as<Stored>(columns[run] + row_offsets[half_of(run)]);
    };
    // A patch's old values are all read before any is written, so that their loads overlap.
    Stored old[kRuns];
    fill_as_unread(old);
    if (out.transform.reads_c()) {
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        if (is_inside(run)) old[run] = element(run);
      }
    }
    if (!wanted.all) {
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        const int row = rows[half_of(run)];
        const int col = ptx::shuffle_from(lanes_cols[patch], col_of(run));
        kept |= wanted(swapped ? col : row, swapped ? row : col) ? 0 : 1U << run;
      }
    }
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      Stored result;
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        result.at[i] =
            out.transform(sums[patch * kSumsPerPatch + run * kLength + i], old[run].at[i]);
      }
      if (is_inside(run) && (kept >> run & 1) == 0) element(run) = result;
    }
  }
}

// The same for a fused epilogue. That is long, so it runs in a real loop over a copy in memory.
// Each turn takes two columns of two rows, which with `in_runs` are neighbours in C.
template <int kCount, class Wanted>
FASTGEMM_DEVICE void store_fused_strip(const Epilogue& out, const Tile& tile, int warp,
                                       const float (&sums)[kCount], bool in_runs,
                                       const Wanted& wanted) {
  Run<float, 4> storage[kCount / 4];
  Run<float, 4>* const squares = ptx::opaque(storage);
#pragma unroll
  for (int i = 0; i < kCount; i += 4)
    squares[i / 4] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  if (in_runs) {
#pragma unroll 1
    for (int i = 0; i < kCount; i += 4) {
      const Position at = place_of_sum(warp, i);
      const Run<float, 4> square = squares[i / 4];
      Run<float, 2> rows[2] = {{square.at[0], square.at[1]}, {square.at[2], square.at[3]}};
      store_runs<float>(
          out, {tile.layer, tile.rows.first + at.row, tile.cols.first + at.col}, 1, rows,
          [&](int row) { return at.row + row < tile.rows.count && at.col < tile.cols.count; });
    }
    return;
  }
#pragma unroll 1
  for (int i = 0; i < kCount; ++i) {
    const Position at = place_of_sum(warp, i);
    if (at.row >= tile.rows.count || at.col >= tile.cols.count) continue;
    const int row = tile.rows.at(at.row);
    const int col = tile.cols.at(at.col);
    const Target target{tile.layer, tile.swapped ? col : row, tile.swapped ? row : col};
    if (wanted.all || wanted(target.row, target.col))
      store_element<float>(out, target, squares[i / 4].at[i % 4]);
  }
}

}  // namespace fastgemm::bf16x6
