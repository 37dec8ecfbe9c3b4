// Recomputes the elements that the guard marked, as six BF16 products of the caller's own operands.
//
// The kernel is always queued, so that the host never has to ask; with no marks it returns at once.
// Otherwise it gathers the marked rows and columns into dense tiles. Where those are too few to
// fill the card, it cuts their k into parts. Which block takes a tile varies from run to run, but
// what is in the tile, and so each bit of the result, depends only on the marks.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/bf16x6/store.cuh"
#include "kernels/kernels.h"
#include "kernels/repair/cover.cuh"
#include "kernels/repair/phase.cuh"

namespace fastgemm {

struct RepairArgs {
  GemmArgs gemm;
  RepairSpace space;
};

// The parts of each tile's k, and their sum.
template <int kTileCols>
class TileParts {
  static constexpr int kStripFloats = bf16x6::kStripRows * kTileCols;
  static constexpr int kTileFloats = bf16x6::kConsumerWarps * kStripFloats;
  static_assert(bf16x6::kConsumerWarps == kStripsPerRepairJob);

 public:
  // Tries the counts that just fill a few waves. Costs are in the time of a stage.
  static FASTGEMM_DEVICE int best_count(const RepairArgs& args, std::uint32_t jobs) {
    if (jobs > kMostSlicedRepairJobs) return 1;
    constexpr int kMostParts = 32;
    constexpr int kCostOfATile = 2;
    constexpr int kPartsAddedPerStage = 4;
    const int tiles = static_cast<int>(jobs);
    const int blocks = static_cast<int>(gridDim.x);
    const int stages = static_cast<int>(args.gemm.k_per_slice / bf16x6::kStageDepth);
    const int room =
        static_cast<int>(least<std::int64_t>(args.space.scratch_floats / kTileFloats, 3 * blocks));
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

template <int kTileCols, class Role>
FASTGEMM_DEVICE void repair_tiles(const RepairArgs& args, Role& role) {
  const GemmArgs& gemm = args.gemm;
  const Cover cover(gemm, args.space);
  const std::uint32_t jobs = args.space.counters->jobs;
  const int most_parts = TileParts<kTileCols>::best_count(args, jobs);
  const int k_per_part =
      round_up(ceil_div(static_cast<int>(gemm.k_per_slice), most_parts), bf16x6::kStageDepth);
#pragma unroll 1
  for (std::uint32_t item = blockIdx.x; item < jobs * most_parts; item += gridDim.x) {
    const std::uint32_t index = item % jobs;
    const int part = static_cast<int>(item / jobs);
    const RepairJob job = args.space.jobs[index];
    const int k_begin = static_cast<int>(job.layer % gemm.slices * gemm.k_per_slice);
    const int k_count = least(static_cast<int>(gemm.k_per_slice), gemm.k - k_begin);
    const int parts = ceil_div(k_count, k_per_part);
    if (part >= parts) continue;
    const bf16x6::Tile tile{job.layer / gemm.slices,
                            job.layer % gemm.slices,
                            job.layer,
                            k_begin + part * k_per_part,
                            least(k_per_part, k_count - part * k_per_part),
                            {cover.list(job.layer, job.set_of_rows), job.first_row, job.rows},
                            {cover.list(job.layer, job.set_of_rows ^ 1), job.first_col, job.cols},
                            job.set_of_rows % 2 != 0};
    role.run(tile, [&](int warp, auto& sums) {
      if (warp * bf16x6::kStripRows >= tile.rows.count) return;
      if (parts > 1 &&
          !TileParts<kTileCols>::add_up(args.space, index, warp, part, parts, most_parts, sums))
        return;
      bf16x6::store_strip<1>(gemm.out, tile, warp, sums, [&](int row, int col) {
        return gemm.guard.marks.is_set(tile.layer, row, col);
      });
    });
  }
}

template <Family kFamily>
__global__ __launch_bounds__(bf16x6::kThreads,
                             1) void repair_marked(const __grid_constant__ RepairArgs args) {
  constexpr int kTileCols = bf16x6::TensorCoresOf<kFamily>::kTileCols;
  ptx::wait_for_earlier_kernels();
  RepairCounters& counters = *args.space.counters;
  if (counters.any_marks == 0) return;

  const Cover cover(args.gemm, args.space);
  auto& shared = memory_as<Cover::Shared>(ptx::shared_memory());
  run_phase(counters.survey, gridDim.x, shared.share,
            [&](std::uint32_t share) { cover.survey(share, gridDim.x); });
  run_phase(counters.cover, least<std::uint32_t>(gridDim.x, cover.layers()), shared.share,
            [&](std::uint32_t share) {
              for (std::uint32_t layer = share; layer < static_cast<std::uint32_t>(cover.layers());
                   layer += gridDim.x) {
                cover.make_jobs(static_cast<int>(layer), kTileCols, shared);
              }
            });
  bf16x6::with_role<kFamily>(args.gemm, [&](auto& role) { repair_tiles<kTileCols>(args, role); });
}

template <Family kFamily>
void launch_repair(const Queue& queue, const GemmArgs& gemm, const RepairSpace& space) {
  using TensorCores = bf16x6::TensorCoresOf<kFamily>;
  static_assert(TensorCores::kTileCols >= kLeastRepairTile &&
                TensorCores::Stages::kSharedBytes <=
                    shared_bytes_of(kCatalog[first_row_of(kFamily, Format::split)]));
  launch<repair_marked<kFamily>>(
      queue, {queue.device->multiprocessors, bf16x6::kThreads, TensorCores::Stages::kSharedBytes},
      RepairArgs{gemm, space});
}

}  // namespace fastgemm
