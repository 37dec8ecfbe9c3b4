// The consumer warps: each sums a strip of 16 of a tile's rows, and no wider than it must.
//
// Scaled sums can overflow where the true ones do not. Such a tile is multiplied again, unscaled
// and by FMA.
#pragma once

#include <cfloat>

#include "kernels/bf16x6/pieces.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/common/long_sum.cuh"

namespace fastgemm::bf16x6 {

template <class TensorCores>
class Consumer {
  using Stages = Ring<TensorCores::kTileCols>;

 public:
  FASTGEMM_DEVICE Consumer(const GemmArgs& args, int stages, int warp)
      : args_(args), ring_(stages), warp_(warp) {
    ring_.release_all();
  }

  // Ends by calling `finish(warp, sums)`, with the sums as accumulator_position lays them out.
  template <class Finish>
  FASTGEMM_DEVICE void run(const Tile& tile, Finish finish) {
    run_with<TensorCores::kTileCols>(tile, finish);
  }

 private:
  static constexpr int kStretchStages = 64;

  template <int kCols, class Finish>
  FASTGEMM_DEVICE void run_with(const Tile& tile, Finish finish) {
    if constexpr (kCols > kPatchCols) {
      if (tile.cols.count <= kCols / 2) return run_with<kCols / 2>(tile, finish);
    }
    float sums[kCols / 2];
    const bool may_overflow = sum_stages(tile, sums, [&](float(&parts)[kCols / 2]) {
      TensorCores::multiply(parts, ring_.stage(), warp_);
    });
    if (may_overflow && Stages::any_thread(has_non_finite(tile, sums))) {
      sum_stages(tile, sums, [&](float(&parts)[kCols / 2]) { multiply_by_fma(parts); });
    } else {
      undo_lifts(tile, sums);
    }
    finish(warp_, sums);
  }

  // Returns whether the sums may have overflowed.
  template <int kCount, class Multiply>
  FASTGEMM_DEVICE bool sum_stages(const Tile& tile, float (&sums)[kCount], Multiply multiply) {
    bool may_overflow = false;
    float parts[kCount] = {};
    int left = ceil_div(tile.k_count, kStageDepth);
    sum_in_stretches(sums, left, kStretchStages, [&](int stages) {
#pragma unroll 1
      for (; stages > 0; --stages) {
        ring_.wait_until_full(warp_);
        if (--left == 0) may_overflow = ring_.may_overflow();
        multiply(parts);
        ring_.release();
#pragma unroll
        for (int i = 0; i < kCount; ++i) sums[i] += parts[i];
      }
    });
    return ptx::warp_any(may_overflow);
  }

  FASTGEMM_DEVICE Position place_of(int index) const {
    const Position held = accumulator_position(lane_index(), index);
    return {warp_ * kPatchRows + held.row, held.col};
  }

  template <int kCount>
  FASTGEMM_DEVICE bool has_non_finite(const Tile& tile, const float (&sums)[kCount]) const {
    bool found = false;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const Position at = place_of(i);
      found |= at.row < tile.rows.count && at.col < tile.cols.count && !(fabsf(sums[i]) <= FLT_MAX);
    }
    return found;
  }

  template <int kCount>
  FASTGEMM_DEVICE void multiply_by_fma(float (&parts)[kCount]) const {
    using Floats = Run<float, kChunkValues / 2>;
#pragma unroll
    for (float& part : parts) part = 0;
#pragma unroll 1
    for (int run = 0; run < 2 * kStageDepth / kChunkValues; ++run) {
      const std::byte* const piece = ring_.stage() + run % 2 * Stages::kPieceBytes;
      const auto read = [&](int row) {
        return memory_as<Floats>(piece + Stages::Layout::offset(row, run / 2 * kChunkValues));
      };
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const Floats a = read(place_of(i).row);
        const Floats b = read(kTileRows + place_of(i).col);
#pragma unroll
        for (int l = 0; l < kChunkValues / 2; ++l) parts[i] = fmaf(a.at[l], b.at[l], parts[i]);
      }
    }
  }

  template <int kCount>
  FASTGEMM_DEVICE void undo_lifts(const Tile& tile, float (&sums)[kCount]) const {
    if (args_.guard.a.rows == nullptr && args_.guard.b.rows == nullptr) {
#pragma unroll
      for (float& sum : sums) sum *= power_of_two(-2 * kFullLift);
      return;
    }
    const auto factor = [&](const RowSet& set, bool of_b, int index) {
      return power_of_two(-lift_of(args_, tile, of_b, set.at(index)));
    };
    const float of_rows[2] = {factor(tile.rows, tile.swapped, place_of(0).row),
                              factor(tile.rows, tile.swapped, place_of(2).row)};
    float of_cols[kCount / kSumsPerPatch];
#pragma unroll
    for (int patch = 0; patch < kCount / kSumsPerPatch; ++patch) {
      of_cols[patch] = factor(tile.cols, !tile.swapped, patch * kPatchCols + lane_index());
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (accumulator_position(0, i).row != 0) continue;
      const float of_col =
          ptx::shuffle_from(of_cols[i / kSumsPerPatch], place_of(i % kSumsPerPatch).col);
      sums[i] *= of_rows[0] * of_col;
      sums[i + 2] *= of_rows[1] * of_col;
    }
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
};

}  // namespace fastgemm::bf16x6
