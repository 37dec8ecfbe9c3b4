// Cuts the k of the repair's tiles into parts, where the tiles alone would not fill the card.
#pragma once

#include "kernels/bf16x6/ring.cuh"

namespace fastgemm {

template <int kTileCols>
class TileParts {
  static constexpr int kStripFloats = bf16x6::kStripRows * kTileCols;
  static constexpr int kTileFloats = bf16x6::kConsumerWarps * kStripFloats;
  static_assert(bf16x6::kConsumerWarps == kStripsPerRepairJob);

 public:
  // Tries the counts that just fill a few waves. Costs are in the time of a stage.
  static FASTGEMM_DEVICE int best_count(const GemmArgs& gemm, const RepairSpace& space,
                                        std::uint32_t jobs) {
    if (jobs > kMostSlicedRepairJobs) return 1;
    constexpr int kMostParts = 32;
    constexpr int kCostOfATile = 2;
    constexpr int kPartsAddedPerStage = 4;
    const int tiles = static_cast<int>(jobs);
    const int blocks = static_cast<int>(gridDim.x);
    const int stages = static_cast<int>(gemm.k_per_slice / bf16x6::kStageDepth);
    const int room =
        static_cast<int>(least<std::int64_t>(space.scratch_floats / kTileFloats, 3 * blocks));
    const auto cost = [&](int parts) {
      return ceil_div(tiles * parts, blocks) * (ceil_div(stages, parts) + kCostOfATile) +
             (parts > 1 ? 1 + parts / kPartsAddedPerStage : 0);
    };
    int best = 1;
    for (int waves = 1; waves <= 3; ++waves) {
      const int parts = least(least(waves * blocks, room) / tiles, least(stages / 2, kMostParts));
      if (parts > 1 && cost(parts) < cost(best)) best = parts;
    }
    return best;
  }

  // The last warp to bring its part of a strip gets the total, added in a fixed order, and true.
  template <int kCount>
  static FASTGEMM_DEVICE bool add_up(const RepairSpace& space, std::uint32_t job, int warp,
                                     int part, int parts, int most_parts, float (&sums)[kCount]) {
    using Four = Run<float, 4>;
    const auto strip_of = [&](int each) {
      return reinterpret_cast<Four*>(space.scratch + (job * most_parts + each) * kTileFloats +
                                     warp * kStripFloats) +
             lane_index();
    };
#pragma unroll
    for (int i = 0; i < kCount; i += 4)
      strip_of(part)[i / 4 * kWarpSize] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
    __threadfence();
    __syncwarp();
    const bool is_last =
        lane_index() == 0 && atomicAdd(&space.counters->parts_done[job][warp], 1) == parts - 1;
    if (!ptx::warp_any(is_last)) return false;
    __threadfence();
#pragma unroll
    for (float& sum : sums) sum = 0;
#pragma unroll(64 / kCount)
    for (int each = 0; each < parts; ++each) {
#pragma unroll
      for (int i = 0; i < kCount; i += 4) {
        const Four run = strip_of(each)[i / 4 * kWarpSize];
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i + j] += run.at[j];
      }
    }
    return true;
  }
};

}  // namespace fastgemm
