// The kernel of the WMMA and mma.sync families, which differ only in their WarpTile.
//
// One block computes one tile of C. Asynchronous copies keep a ring of kStages tiles of A and B in
// shared memory. A tile is multiplied in a few steps along k, and each warp reads the next step's
// fragments into registers while its tensor cores work on this one's.
//
// A WarpTile has LayoutA and LayoutB with kBytesA and kBytesB, kSteps, Fragments, and the functions
// read, multiply and store. For the f16x3 format it also has declines, end_tile and add_totals.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/common/long_sum.cuh"
#include "kernels/common/tile_loader.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {

template <class Config, class WarpTile>
__global__ __launch_bounds__(Config::kThreads,
                             1) void multistage_gemm(const __grid_constant__ GemmArgs args) {
  using T = typename Config::Input;
  constexpr int kRun = kVectorBytes / sizeof(T);
  constexpr int kStages = Config::kStages;
  constexpr int kSteps = WarpTile::kSteps;
  static_assert(kSteps % 2 == 0, "the two sets of fragments alternate across tiles");

  const Work work = work_at<Config>(args, blockIdx.x);
  TileLoader<T, Config::kMajorA, Config::kTileM, Config::kTileK, Config::kThreads, kRun> a(
      args.a, work, work.row, args.out.m);
  TileLoader<T, Config::kMajorB, Config::kTileN, Config::kTileK, Config::kThreads, kRun> b(
      args.b, work, work.col, args.out.n);
  const auto a_tile = [](int stage) {
    return ptx::shared_memory() + stage * (WarpTile::kBytesA + WarpTile::kBytesB);
  };
  const auto b_tile = [&](int stage) { return a_tile(stage) + WarpTile::kBytesA; };
  const auto load_part = [&](auto whole, int stage, int part, int parts) {
    a.template copy_async<typename WarpTile::LayoutA, whole>(a_tile(stage), part, parts);
    b.template copy_async<typename WarpTile::LayoutB, whole>(b_tile(stage), part, parts);
    if (part == parts - 1) ptx::commit_copies();
  };
  const auto wait_for_oldest_tiles = [] {
    ptx::wait_for_copies<kStages - 2>();
    __syncthreads();
  };

  ptx::wait_for_earlier_kernels();
  if constexpr (Config::kFormat == Format::f16x3) {
    if (WarpTile::declines(args, work)) return;
  }
#pragma unroll 1
  for (int stage = 0; stage < kStages - 1; ++stage) {
    a.whole() && b.whole() ? load_part(std::true_type{}, stage, 0, 1)
                           : load_part(std::false_type{}, stage, 0, 1);
  }
  const Position corner = Config::warp_corner(thread_index() / kWarpSize);
  prefetch_old_values<Config::kWarpM, Config::kWarpN>(
      args.out, {work.layer, work.row + corner.row, work.col + corner.col});
  wait_for_oldest_tiles();

  WarpTile warp;
  if constexpr (kIsComplex<T>) warp.set_conjugates(args);
  [[maybe_unused]] LongSum<Config::kWarpM * Config::kWarpN / kWarpSize> totals;
  typename WarpTile::Fragments fragments[2];
  int reading = 0;
  int free_stage = kStages - 1;
  warp.read(fragments[0], a_tile(reading), b_tile(reading), 0);
  // The copies for a later tile are spread among the steps, so that they hide behind the products.
  const auto multiply_tile = [&](auto whole) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step == kSteps - 1) {
        wait_for_oldest_tiles();
        free_stage = reading;
        reading = reading == kStages - 1 ? 0 : reading + 1;
      }
      warp.read(fragments[(step + 1) % 2], a_tile(reading), b_tile(reading), (step + 1) % kSteps);
      if (step < kSteps - 1) load_part(whole, free_stage, step, kSteps - 1);
      warp.multiply(fragments[step % 2]);
    }
    if constexpr (Config::kFormat == Format::f16x3) warp.end_tile(totals);
  };
  int left = work.k_count;
#pragma unroll 1
  for (; a.whole() && b.whole(); left -= Config::kTileK) multiply_tile(std::true_type{});
#pragma unroll 1
  for (; left > 0; left -= Config::kTileK) multiply_tile(std::false_type{});

  ptx::wait_for_copies<0>();
  __syncthreads();  // the ring becomes the warps' patches
  if constexpr (Config::kFormat == Format::f16x3) warp.add_totals(totals);
  warp.store(args, work);
}

template <class Config, class WarpTile>
void launch_multistage(const Queue& queue, const GemmArgs& gemm_args) {
  constexpr int kSharedBytes = Config::kStages * (WarpTile::kBytesA + WarpTile::kBytesB);
  static_assert(kSharedBytes <= Config::kSharedLimit);
  const GemmArgs args = with_tile_order<Config>(gemm_args);
  launch<multistage_gemm<Config, WarpTile>>(
      queue, {args.order.count(), Config::kThreads, kSharedBytes}, args);
}

}  // namespace fastgemm
