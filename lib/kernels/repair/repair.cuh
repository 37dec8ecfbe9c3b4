// Recomputes the elements that the guard marked, as six BF16 products of the caller's own operands.
//
// The kernel is always queued, so that the host never has to ask; with no marks it returns at once.
// Otherwise it gathers the marked rows and columns into dense tiles. Where those are many, it
// splits their columns once for all. Where they are few, blocks share their k. None of that changes
// a bit of a marked element, and those that a tile only happens to cover are left alone.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/bf16x6/store.cuh"
#include "kernels/kernels.h"
#include "kernels/mma/rows.h"
#include "kernels/ptx/dependent_launch.cuh"
#include "kernels/repair/chunks.cuh"
#include "kernels/repair/cover.cuh"
#include "kernels/repair/phase.cuh"
#include "kernels/wgmma/rows.h"

namespace fastgemm {

struct RepairArgs {
  GemmArgs gemm;
  RepairSpace space;
};

// Which elements of a strip the repair stores.
struct MarkedElements {
  const Marks& marks;
  int layer;
  bool all;

  FASTGEMM_DEVICE bool operator()(int row, int col) const { return marks.is_set(layer, row, col); }
};

// What all blocks agree on, once the jobs are known. Chunks and panels both need the scratch
// memory.
template <class TensorCores>
class RepairSchedule {
  static constexpr int kTileCols = TensorCores::kTileCols;
  using Stages = typename TensorCores::Stages;

 public:
  explicit FASTGEMM_DEVICE RepairSchedule(const RepairArgs& args)
      : gemm_(args.gemm),
        space_(args.space),
        jobs_(space_.counters->jobs),
        chunking_(gemm_, space_, jobs_) {
    constexpr std::uint32_t kLeastTilesPerPanel = 6;
    const std::uint32_t panels = space_.counters->panels;
    has_panels_ = chunking_.blocks_per_tile == 1 && jobs_ / kLeastTilesPerPanel >= panels &&
                  panels * block_bytes() <= space_.scratch_floats * std::int64_t{sizeof(float)};
  }

  FASTGEMM_DEVICE bool has_panels() const { return has_panels_; }

  // Each warp takes a chunk of stages in a quarter of a panel.
  FASTGEMM_DEVICE void split_panels(std::uint32_t share, std::uint32_t shares) const {
    using bf16x6::QuarterStage;
    constexpr int kQuarters = kTileCols / kWarpSize;
    constexpr int kWarps =
        least<int>(bf16x6::kThreads / kWarpSize,
                   (Stages::kSharedBytes - sizeof(Cover::Shared)) / QuarterStage::kBytes);
    const int warp = ptx::warp_index();
    if (warp >= kWarps) return;
    std::byte* const buffer =
        ptx::shared_memory() + Stages::kSharedBytes - (warp + 1) * QuarterStage::kBytes;
    const std::uint32_t quarters = space_.counters->panels * kQuarters;
    const std::uint32_t chunks = greatest(shares * kWarps / quarters, 1U);
    const int length = ceil_div(stages(), chunks);
#pragma unroll 1
    for (std::uint32_t item = share * kWarps + warp; item < quarters * chunks;
         item += shares * kWarps) {
      const auto quarter = static_cast<int>(item % kQuarters);
      const int first = static_cast<int>(item / quarters) * length;
      const RepairJob job = space_.panels[item % quarters / kQuarters];
      const bf16x6::Tile tile = Cover(gemm_, space_).tile_of(job);
      if (quarter * kWarpSize >= job.cols || first >= stages()) continue;
      const auto split = [&](auto major) {
        return bf16x6::split_into_panel<Stages, major>(gemm_, tile, quarter, first, first + length,
                                                       buffer, panel_of(job));
      };
      if (with_major(bf16x6::columns_in(gemm_, tile).major, split)) space_.counters->any_large = 1;
    }
  }

  template <class Role>
  FASTGEMM_DEVICE void multiply_tiles(Role& role) const {
    const Cover cover(gemm_, space_);
#pragma unroll 1
    for (std::uint32_t item = blockIdx.x; item < jobs_ * chunking_.blocks_per_tile;
         item += gridDim.x) {
      const RepairJob job = space_.jobs[item % jobs_];
      const bf16x6::Tile tile = cover.tile_of(job);
      const RepairShare<kTileCols> share(chunking_, space_, static_cast<int>(item % jobs_),
                                         static_cast<int>(item / jobs_), tile.k_count);
      if (share.is_empty()) continue;
      const bf16x6::Panel panel{has_panels_ ? panel_of(job) : nullptr,
                                space_.counters->any_large != 0};
      role.run(tile, share, panel, [&](int warp, auto& sums) {
        if (warp * bf16x6::kStripRows >= tile.rows.count) return;
        const int row = tile.rows.at(warp * bf16x6::kStripRows + lane_index() % bf16x6::kStripRows);
        const MarkedElements marked{gemm_.guard.marks, tile.layer,
                                    !ptx::warp_any(!cover.is_all_marked(tile, row))};
        if (gemm_.out.is_fused) {
          bf16x6::store_fused_strip(gemm_.out, tile, warp, sums, false, marked);
        } else {
          bf16x6::store_strip<1>(gemm_.out, tile, warp, sums, marked);
        }
      });
    }
  }

 private:
  FASTGEMM_DEVICE int stages() const {
    return ceil_div(static_cast<int>(gemm_.k_per_slice), bf16x6::kStageDepth);
  }
  FASTGEMM_DEVICE std::int64_t block_bytes() const {
    return std::int64_t{stages()} * Stages::kStageBytes;
  }
  FASTGEMM_DEVICE std::byte* panel_of(const RepairJob& job) const {
    return reinterpret_cast<std::byte*>(space_.scratch) + job.panel * block_bytes();
  }

  const GemmArgs& gemm_;
  const RepairSpace& space_;
  std::uint32_t jobs_;
  Chunking<kTileCols> chunking_;
  bool has_panels_;
};

template <Family kFamily>
__global__ __launch_bounds__(bf16x6::kThreads,
                             1) void repair_marked(const __grid_constant__ RepairArgs args) {
  constexpr int kTileCols = bf16x6::TensorCoresOf<kFamily>::kTileCols;
  ptx::let_next_kernel_queue();
  ptx::wait_for_earlier_kernels();
  RepairCounters& counters = *args.space.counters;
  if (counters.any_marks == 0) return;

  const Cover cover(args.gemm, args.space);
  auto& shared = memory_as<Cover::Shared>(ptx::shared_memory());
  run_phase(counters.count, gridDim.x, shared.share,
            [&](std::uint32_t share) { cover.count_marks(share, gridDim.x); });
  run_phase(counters.sort, gridDim.x, shared.share,
            [&](std::uint32_t share) { cover.sort_marks(share, gridDim.x); });
  run_phase(counters.cover, least<std::uint32_t>(gridDim.x, cover.layers()), shared.share,
            [&](std::uint32_t share) {
              for (std::uint32_t layer = share; layer < static_cast<std::uint32_t>(cover.layers());
                   layer += gridDim.x) {
                cover.make_jobs<kTileCols>(static_cast<int>(layer), shared);
              }
            });
  const RepairSchedule<bf16x6::TensorCoresOf<kFamily>> schedule(args);
  if (schedule.has_panels()) {
    run_phase(counters.split, gridDim.x, shared.share,
              [&](std::uint32_t share) { schedule.split_panels(share, gridDim.x); });
  }
  bf16x6::run_in_role<kFamily, true>(args.gemm, schedule);
}

template <Family kFamily>
void launch_repair(const Queue& queue, const GemmArgs& gemm, const RepairSpace& space) {
  using TensorCores = bf16x6::TensorCoresOf<kFamily>;
  constexpr const auto& kRows =
      std::conditional_t<kFamily == Family::wgmma, WgmmaRows, MmaRows>::kAll;
  static_assert(TensorCores::kTileCols >= kLeastRepairTile &&
                TensorCores::Stages::kSharedBytes <=
                    shared_bytes_of(kRows[first_row_of(kRows, kFamily, Format::f16x3)]));
  launch<repair_marked<kFamily>>(
      queue, {queue.device->multiprocessors, bf16x6::kThreads, TensorCores::Stages::kSharedBytes},
      RepairArgs{gemm, space});
}

}  // namespace fastgemm
