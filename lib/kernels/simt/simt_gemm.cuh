// The SIMT family: one block for each SimtTile. It needs no pre-pass and runs on every GPU.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/simt/rows.h"
#include "kernels/simt/simt_tile.cuh"

namespace fastgemm {

// Left to choose (0), the compiler fits four blocks of a 16-bit kernel by spilling registers.
template <class Config>
inline constexpr int kSimtBlocksToFit = sizeof(typename Config::Input) == 2 ? 3 : 0;

template <class Config>
__global__ __launch_bounds__(Config::kThreads, kSimtBlocksToFit<Config>) void simt_gemm(
    const __grid_constant__ GemmArgs args) {
  const Work work = work_at<Config>(args, blockIdx.x);
  ptx::wait_for_earlier_kernels();
  const Position corner = Config::warp_corner(thread_index() / kWarpSize);
  prefetch_old_values<Config::kWarpM, Config::kWarpN>(
      args.out, {work.layer, work.row + corner.row, work.col + corner.col});
  SimtTile<Config> tile;
  tile.multiply(args, work);
  tile.store(args.out, work);
}

template <>
template <Format kFormat, Style kStyle>
void Launchers<Family::simt>::run(const KernelSpec& spec, const Queue& queue,
                                  const GemmArgs& gemm_args) {
  with_config<SimtRows, Family::simt, kFormat, kStyle>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        static_assert(SimtTile<Config>::kSharedBytes <= Config::kSharedLimit);
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        launch<simt_gemm<Config>>(
            queue, {args.order.count(), Config::kThreads, SimtTile<Config>::kSharedBytes}, args);
      });
}

}  // namespace fastgemm
