// A warp's strip in the pass by FMA. A lane sums four rows of every eighth column, which takes far
// fewer reads of shared memory than the two rows that it has for the tensor cores.
#pragma once

#include "kernels/bf16x6/strip_reader.cuh"

namespace fastgemm::bf16x6 {

class FmaStrip {
 public:
  // Sets `parts` to the product of a stage.
  template <class Stages, int kCount>
  static FASTGEMM_DEVICE void multiply(float (&parts)[kCount], const StripReader& rows,
                                       const std::byte* stage) {
    const int row = (lane_index() / 16 * 2 + lane_index() % 2) * kRun;
    const int col = lane_index() / 2 % kColStep;
#pragma unroll
    for (float& part : parts) part = 0;
#pragma unroll 1
    for (int run = 0; run < 2 * kVectors; ++run) {
      float a[kRun][kRun];
      rows.with_layout([&](auto major) { rows.read_runs<major>(row, run / 2, run % 2, a); });
      const std::byte* const first = stage + run % 2 * Stages::kPieceBytes +
                                     Stages::Layout::offset(col, run / 2 * kVectorValues);
#pragma unroll
      for (int i = 0; i < kCount; i += kRun) {
        const auto b = memory_as<Run<float, kRun>>(first + i / kRun * kColStep * kSwizzleBytes);
#pragma unroll
        for (int l = 0; l < kRun; ++l) {
#pragma unroll
          for (int r = 0; r < kRun; ++r) parts[i + r] = fmaf(a[r][l], b.at[l], parts[i + r]);
        }
      }
    }
  }

  // Moves each sum to the lane and the index that place_of_sum gives it.
  template <int kCount>
  static FASTGEMM_DEVICE void rearrange(float (&sums)[kCount]) {
    const Position wanted = place_of_sum(0, 0);
#pragma unroll
    for (int i = 0; i < kCount; i += kRun) {
      const float held[kRun] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
#pragma unroll
      for (int j = 0; j < kRun; ++j) {
        const int lane = lane_with(wanted.row, wanted.col + j % 2);
        const float upper = ptx::shuffle_from(held[j / 2], lane);
        const float lower = ptx::shuffle_from(held[j / 2 + 2], lane);
        sums[i + j] = wanted.row % kRun == 0 ? upper : lower;
      }
    }
  }

 private:
  static constexpr int kColStep = 8;

  // Lanes 1 apart share their columns, and lanes 2 apart their rows, which halves a read's time.
  static constexpr int lane_with(int row, int col) {
    return row / 8 * 16 + col * 2 + row / kRun % 2;
  }
};

}  // namespace fastgemm::bf16x6
