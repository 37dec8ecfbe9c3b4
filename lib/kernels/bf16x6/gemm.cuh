// A whole product as six BF16 products: one launch of persistent blocks, whatever the data.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/bf16x6/rows.h"
#include "kernels/bf16x6/store.cuh"
#include "kernels/common/config.cuh"

namespace fastgemm::bf16x6 {

template <class Config>
FASTGEMM_DEVICE Tile tile_at(const GemmArgs& args, std::uint32_t position) {
  const Work work = work_at<Config>(args, position);
  const RowSet of_a{nullptr, work.row, least(args.m - work.row, Config::kTileM)};
  const RowSet of_b{nullptr, work.col, least(args.n - work.col, Config::kTileN)};
  const bool swapped = of_a.count < of_b.count && of_a.count <= Config::kTileN / 2;
  return {work.batch,
          work.slice,
          work.layer,
          work.k_begin,
          work.k_count,
          swapped ? of_b : of_a,
          swapped ? of_a : of_b,
          swapped};
}

template <class Config>
struct AllTiles {
  const GemmArgs& args;

  template <class Role>
  FASTGEMM_DEVICE void multiply_tiles(Role& role) const {
#pragma unroll 1
    for (std::uint32_t position = blockIdx.x; position < args.order.count();
         position += gridDim.x) {
      const Tile tile = tile_at<Config>(args, position);
      const int strip = ptx::warp_index() - kProducerWarps;
      if (strip >= 0 && !tile.swapped) {
        prefetch_old_values<kStripRows, Config::kTileN>(
            args.out, {tile.layer, tile.rows.first + strip * kStripRows, tile.cols.first});
      }
      role.run(tile, AllChunks{}, {}, [&](int warp, const auto& sums) {
        const EveryElement all;
        const bool in_runs = args.out.aligned && !tile.swapped && tile.cols.count % 2 == 0;
        if (args.out.is_fused) {
          store_fused_strip(args.out, tile, warp, sums, in_runs, all);
        } else if (in_runs) {
          store_strip<2>(args.out, tile, warp, sums, all);
        } else {
          store_strip<1>(args.out, tile, warp, sums, all);
        }
      });
    }
  }
};

template <Family kFamily, class Config>
__global__ __launch_bounds__(kThreads, 1) void gemm(const __grid_constant__ GemmArgs args) {
  ptx::wait_for_earlier_kernels();
  run_in_role<kFamily, false>(args, AllTiles<Config>{args});
}

template <Family kFamily>
void launch_gemm(const Queue& queue, const GemmArgs& gemm_args) {
  using Config = KernelConfig<Bf16x6Rows, first_row_of(Bf16x6Rows::kAll, kFamily, Format::bf16x6),
                              Major::k, Major::k>;
  constexpr int kSharedBytes = TensorCoresOf<kFamily>::Stages::kSharedBytes;
  static_assert(Config::kTileM == kTileRows && Config::kTileK == kStageDepth &&
                Config::kTileN == TensorCoresOf<kFamily>::kTileCols &&
                kSharedBytes <= Config::kSharedLimit);
  const GemmArgs args = with_tile_order<Config>(gemm_args);
  launch<gemm<kFamily, Config>>(
      queue, {blocks_to_fill(queue, args.order.count(), 1), kThreads, kSharedBytes}, args);
}

}  // namespace fastgemm::bf16x6
