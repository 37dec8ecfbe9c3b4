// Where the repair's tiles alone would not fill the GPU, each chunk of their k gets a block of its
// own. The plan fixes the chunks, and they are added in order either way, so this changes no bit.
#pragma once

#include "kernels/bf16x6/ring.cuh"

namespace fastgemm {

// The same for all of a repair's tiles.
template <int kTileCols>
class Chunking {
 public:
  FASTGEMM_DEVICE Chunking(const GemmArgs& gemm, const RepairSpace& space, std::uint32_t jobs) {
    const int stages = ceil_div(static_cast<int>(gemm.k_per_slice), bf16x6::kStageDepth);
    stages_per_chunk = space.stages_per_chunk;
    // A tile's columns are the shorter side of its rectangle.
    strip_floats = bf16x6::kStripRows * kTileCols;
    for (int cols = kTileCols / 2; cols >= greatest(least(gemm.m, gemm.n), kWarpSize); cols /= 2)
      strip_floats /= 2;
    const int chunks = ceil_div(stages, stages_per_chunk);
    const bool fits =
        jobs <= kMostSlicedRepairJobs &&
        std::int64_t{jobs} * chunks * kStripsPerRepairJob * strip_floats <= space.scratch_floats;
    blocks_per_tile = fits && pays(static_cast<int>(jobs), stages, chunks) ? chunks : 1;
  }

  int stages_per_chunk;
  int strip_floats;  // that one warp's sums take in the scratch memory
  int blocks_per_tile;

 private:
  // Costs are in the time of a stage.
  FASTGEMM_DEVICE bool pays(int tiles, int stages, int chunks) const {
    constexpr int kCostOfATile = 2;
    constexpr int kChunksAddedPerStage = 4;
    const int blocks = static_cast<int>(gridDim.x);
    const int of_chunks = ceil_div(tiles * chunks, blocks) * (stages_per_chunk + kCostOfATile);
    // Many tiles would otherwise have panels, which make their stages quicker.
    const int for_want_of_panels = tiles > ceil_div(blocks, 4) ? of_chunks / 2 : 0;
    return of_chunks + for_want_of_panels + 1 + chunks / kChunksAddedPerStage <
           ceil_div(tiles, blocks) * (stages + kCostOfATile);
  }
};

// One block's Share of a tile; see bf16x6::AllChunks.
template <int kTileCols>
class RepairShare {
  static_assert(bf16x6::kConsumerWarps == kStripsPerRepairJob);

 public:
  // `k_count` is the whole tile's.
  FASTGEMM_DEVICE RepairShare(const Chunking<kTileCols>& chunking, const RepairSpace& space,
                              int job, int chunk, int k_count)
      : chunking_(chunking), space_(space), job_(job), chunk_(chunk), k_count_(k_count) {}

  FASTGEMM_DEVICE int stages_per_chunk() const { return chunking_.stages_per_chunk; }
  FASTGEMM_DEVICE bool is_one_chunk() const { return chunking_.blocks_per_tile > 1; }
  // The last slice of k may have fewer chunks than the others.
  FASTGEMM_DEVICE bool is_empty() const { return chunk_ * depth() >= k_count_; }

  FASTGEMM_DEVICE bf16x6::Tile part_of(bf16x6::Tile tile) const {
    if (is_one_chunk()) {
      tile.k_begin += chunk_ * depth();
      tile.k_count = least(depth(), tile.k_count - chunk_ * depth());
    }
    return tile;
  }

  // The last warp to bring its chunk of a strip gets the totals.
  template <bf16x6::Pass kPass, int kCount>
  FASTGEMM_DEVICE bool add_up(int warp, float (&sums)[kCount], bool& doubts) const {
    constexpr int kOneDoubt = 1 << 16;
    const int chunks = ceil_div(k_count_, depth());
#pragma unroll
    for (int i = 0; i < kCount; i += 4)
      strip_of(chunk_, warp)[i / 4 * kWarpSize] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
    __threadfence();
    __syncwarp();
    int done = 0;
    if (lane_index() == 0)
      done = atomicAdd(&space_.counters->parts_done[job_][warp], doubts ? 1 + kOneDoubt : 1);
    done = ptx::shuffle_from(done, 0);
    if (done % kOneDoubt != chunks - 1) return false;
    doubts |= done >= kOneDoubt;
    __threadfence();
#pragma unroll
    for (float& sum : sums) sum = 0;
      // Unrolled in the rare pass too, this would cost the main loop registers.
#pragma unroll(kPass == bf16x6::Pass::lifted ? 64 / kCount : 1)
    for (int chunk = 0; chunk < chunks; ++chunk) {
#pragma unroll
      for (int i = 0; i < kCount; i += 4) {
        const Run<float, 4> run = strip_of(chunk, warp)[i / 4 * kWarpSize];
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i + j] += run.at[j];
      }
    }
    return true;
  }

 private:
  FASTGEMM_DEVICE int depth() const { return stages_per_chunk() * bf16x6::kStageDepth; }

  FASTGEMM_DEVICE Run<float, 4>* strip_of(int chunk, int warp) const {
    const int strip = (job_ * chunking_.blocks_per_tile + chunk) * kStripsPerRepairJob + warp;
    return reinterpret_cast<Run<float, 4>*>(space_.scratch + strip * chunking_.strip_floats) +
           lane_index();
  }

  const Chunking<kTileCols>& chunking_;
  const RepairSpace& space_;
  int job_;
  int chunk_;
  int k_count_;
};

}  // namespace fastgemm
