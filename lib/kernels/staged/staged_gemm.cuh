// The kernel for products that are too short to repay a pre-pass or a pipeline. Operands pass
// through registers on their way to shared memory, where they arrive aligned, and split if need be.
// Blocks are small, so that several share a multiprocessor and hide each other's waits.
//
// A Warp has a square's Layout and kSquareBytes, `put` for the runs of one, and `multiply` for one
// step. One that is part of a warpgroup has `multiply_squares` instead, and `fence_writes`. For one
// that splits its values, see bf16x6/splitters.cuh.
#pragma once

#include "kernels/bf16x6/splitters.cuh"
#include "kernels/common/config.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/mma/fragment_reader.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "kernels/staged/rows.h"
#include "kernels/staged/square_loader.cuh"

namespace fastgemm {

template <class Config>
using WarpSums = float[Config::kWarpM / 16][Config::kWarpN / 2];

template <int kStrips, int kCount>
FASTGEMM_DEVICE auto& flat(float (&sums)[kStrips][kCount]) {
  return memory_as<float[kStrips * kCount]>(sums);
}

// A warp's rows of one operand: they start at `row` of the square at `square`.
template <Major kMajor>
struct WarpRows {
  const std::byte* square;
  int row;

  // Of 16-bit values: 16 rows from `down` on, and a step of k from `l` on.
  template <Side kSide>
  FASTGEMM_DEVICE void read(std::uint32_t (&to)[4], int offset, int down, int l) const {
    FragmentReader<Half, kSide, kMajor, kSquareSide, kSquareSide>(row).read(to, square + offset,
                                                                            down, l);
  }
};

// For a Warp that multiplies its values as they are.
struct PutsUnchanged {
  template <class Loader, class ForEachRun>
  static FASTGEMM_DEVICE void put(const Loader& /*loader*/, bool /*is_a*/,
                                  ForEachRun for_each_run) {
    for_each_run([]<class Held>(std::byte* to, const Held& run) { memory_as<Held>(to) = run; });
  }
};

// Ends at a barrier. Returns false if a quick pass has failed.
template <class Config, class Warp>
FASTGEMM_DEVICE bool sum_staged_tile(const GemmArgs& args, const Work& work, Warp& warp,
                                     WarpSums<Config>& sums) {
  static_assert(Config::kTileK == kSquareSide);
  constexpr int kSquaresOfA = Config::kTileM / kSquareSide;
  constexpr int kSquares = kSquaresOfA + Config::kTileN / kSquareSide;
  static_assert(kSquares * Warp::kSquareBytes <= Config::kSharedLimit);
  // With a second stage, the next squares wait in registers while these are multiplied.
  constexpr bool kFetchesAhead = Config::kStages == 2;
  constexpr bool kInWarpgroup = requires { Warp::fence_writes(); };
  const auto any_thread = [](bool vote) { return ptx::barrier_any(1, Config::kThreads, vote); };
  const auto square = [](int index) { return ptx::shared_memory() + index * Warp::kSquareBytes; };

  SquareLoader<typename Config::Input, Config::kThreads> loaders[kSquares];
  const auto fetch = [&](int done) {
#pragma unroll
    for (int i = 0; i < kSquares; ++i) {
      const bool is_a = i < kSquaresOfA;
      loaders[i].fetch(
          is_a ? args.a : args.b, work.batch,
          is_a ? work.row + i * kSquareSide : work.col + (i - kSquaresOfA) * kSquareSide,
          is_a ? args.m : args.n, work.k_begin + done, work.k_count - done);
    }
  };
  const auto put = [&](int depth) {
#pragma unroll
    for (int i = 0; i < kSquares; ++i) {
      warp.put(loaders[i], i < kSquaresOfA, [&](auto put_run) {
        loaders[i].template for_each_run<typename Warp::Layout>(
            (i < kSquaresOfA ? args.a : args.b).major, depth,
            [&](int offset, const auto& run) { put_run(square(i) + offset, run); });
      });
    }
  };
  const auto multiply = [&](int depth) {
    const Position corner = Config::warp_corner(ptx::warp_index());
    const bool is_outside = corner.row >= args.m - work.row || corner.col >= args.n - work.col;
    if (is_outside && !kInWarpgroup) return;
    with_major(args.a.major, [&](auto major_a) {
      with_major(args.b.major, [&](auto major_b) {
        const WarpRows<decltype(major_a)::value> a{square(corner.row / kSquareSide),
                                                   corner.row % kSquareSide};
        const WarpRows<decltype(major_b)::value> b{square(kSquaresOfA + corner.col / kSquareSide),
                                                   corner.col % kSquareSide};
        if constexpr (kInWarpgroup) {
          Warp::multiply_squares(a, b, depth, sums);
        } else {
#pragma unroll 1
          for (int l = 0; l < depth; l += kStagedStep) Warp::multiply(a, b, l, sums);
        }
      });
    });
  };

#pragma unroll
  for (auto& strip : sums) {
#pragma unroll
    for (float& sum : strip) sum = 0;
  }
  // Starting a turn early keeps the long code of `fetch` in the kernel only once.
#pragma unroll 1
  for (int left = work.k_count + (kFetchesAhead ? kSquareSide : 0); left > 0; left -= kSquareSide) {
    const int depth = least(left, kSquareSide);
    const bool has_squares = left <= work.k_count;
    if (!kFetchesAhead) fetch(work.k_count - left);
    if (has_squares) {
      __syncthreads();
      put(depth);
      if constexpr (kInWarpgroup) Warp::fence_writes();
      if constexpr (bf16x6::SplitsQuickly<Warp>) {
        // Large values from different stages may never meet, but an Inf always does.
        if (__builtin_expect(any_thread(warp.expects_overflow()), 0) &&
            (left > work.k_count - kSquareSide || any_thread(warp.has_infinity()))) {
          return false;
        }
      } else {
        __syncthreads();
      }
    }
    if (kFetchesAhead && left > kSquareSide) fetch(work.k_count - left + kSquareSide);
    if (has_squares) multiply(depth);
  }
  if constexpr (bf16x6::SplitsQuickly<Warp>) {
    return !(any_thread(warp.has_doubts()) && any_thread(!is_finite(peak_or_nan_of(flat(sums)))));
  } else {
    __syncthreads();
    return true;
  }
}

template <class Config, class Warp>
__global__ __launch_bounds__(
    Config::kThreads,
    staged_blocks(Config::kFormat,
                  Config::kThreads)) void staged_gemm(const __grid_constant__ GemmArgs args) {
  const Work work = work_at<Config>(args, blockIdx.x);
  ptx::wait_for_earlier_kernels();
  const auto target = [&] {
    const Position corner = Config::warp_corner(ptx::warp_index());
    return Target{work.layer, work.row + corner.row, work.col + corner.col};
  };
  prefetch_old_values<Config::kWarpM, Config::kWarpN>(args.out, target());
  WarpSums<Config> sums;
  const auto sum_tile = [&](auto& warp) { return sum_staged_tile<Config>(args, work, warp, sums); };
  if constexpr (bf16x6::SplitsQuickly<Warp>) {
    bf16x6::sum_by_splitting<Warp, Config::kThreads>(
        flat(sums), sum_tile, [&] { return is_nan(peak_or_nan_of(flat(sums))); });
  } else {
    Warp warp;
    sum_tile(warp);
  }

  // The squares become the warps' patches.
  std::byte* const patch = ptx::shared_memory() + ptx::warp_index() * kPatchBytes;
  store_warp_tile<typename Config::CallerType, Config::kWarpM, Config::kWarpN>(
      args.out, patch, target(),
      [&](int down, int across) { write_accumulator_patch(patch, sums[down], across); });
}

template <Family kFamily, Format kFormat, template <class> class Warp>
void launch_staged(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) {
  with_config<StagedRows, kFamily, kFormat, Style::staged>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        launch<staged_gemm<Config, Warp<Config>>>(
            queue, {args.order.count(), Config::kThreads, Config::kSharedLimit}, args);
      });
}

}  // namespace fastgemm
