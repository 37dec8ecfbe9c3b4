// The kernel for a long A and a skinny B at any alignment. Such a product takes as long as reading
// A once, so a pre-pass would triple its time.
//
// Every warp computes the block's whole tile, over its own part of each stage's k, so that each
// element is read from shared memory only once. At the end the block adds up the warps' sums,
// or if its cluster shares the k, a part of those of all its blocks.
//
// A Warp has kStepDepth, `multiply` for one such step, `finish_stage`, and `strips`, which gives
// its sums in mma.sync's layout. For one that splits its values, see bf16x6/splitters.cuh.
#pragma once

#include "kernels/bf16x6/splitters.cuh"
#include "kernels/common/config.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "kernels/thin/rows.h"
#include "kernels/thin/skewed_tile.cuh"

namespace fastgemm {

template <class Config>
using TilesOfA = SkewedTiles<typename Config::Input, Config::kMajorA, Config::kTileM,
                             Config::kTileK, Config::kThreads, false>;
template <class Config>
using TilesOfB = SkewedTiles<typename Config::Input, Config::kMajorB, Config::kTileN,
                             Config::kTileK, Config::kThreads, true>;

template <class Config>
struct ThinStage {
  std::byte a[TilesOfA<Config>::kBytes];
  std::byte b[TilesOfB<Config>::kBytes];
};

// Which two of every 8 k a lane takes. Any order is right if A and B agree; these spread A's reads
// over the banks.
template <class Config>
FASTGEMM_DEVICE int lanes_k(int which) {
  constexpr bool kNeighbours = Config::kMajorA == Major::mn || sizeof(typename Config::Input) == 2;
  return kNeighbours ? lane_index() % 4 * 2 + which : lane_index() % 4 + 4 * which;
}

template <class Config>
struct Strips {
  float at[Config::kTileM / 16][Config::kTileN / 2];
};

// Padded, so that it can be read by rows or by columns.
template <class Config>
struct SumsOfWarps {
  float at[Config::kWarps][Config::kTileN][Config::kTileM + 2];
};

template <class Config>
FASTGEMM_DEVICE void share_sums(SumsOfWarps<Config>& shared, const Strips<Config>& strips) {
#pragma unroll
  for (int strip = 0; strip < Config::kTileM / 16; ++strip) {
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) {
      const Position held = accumulator_position(lane_index(), i);
      shared.at[threadIdx.x / kWarpSize][held.col][16 * strip + held.row] = strips.at[strip][i];
    }
  }
}

// Neighbouring threads take neighbouring elements of C, whichever way round the tile lies in it.
template <class Config>
FASTGEMM_DEVICE void store_totals(SumsOfWarps<Config>& own, const GemmArgs& args,
                                  const Work& work) {
  constexpr int kAtOnce = 4;
  const int rows = args.swapped ? Config::kTileN : Config::kTileM;
  const int cols = args.swapped ? Config::kTileM : Config::kTileN;
  const int blocks = args.cluster_slices.count;
  const int row_step = blocks * Config::kThreads / cols;
  const int thread = ptx::cluster_rank() * Config::kThreads + thread_index();
  const int col = thread_index() % cols;
  const Target corner = in_c(args, {work.layer, work.row, work.col});
  const int rows_left = col < args.out.n - corner.col ? least(rows, args.out.m - corner.row) : 0;
#pragma unroll 1
  for (int first = thread / cols; first < rows_left; first += kAtOnce * row_step) {
    Run<float, 1> totals[kAtOnce] = {};
    const auto add = [&](const SumsOfWarps<Config>& shared) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const int row = first + i * row_step;
        if (row >= rows_left) continue;
#pragma unroll
        for (const auto& warp : shared.at)
          totals[i].at[0] += args.swapped ? warp[row][col] : warp[col][row];
      }
    };
    if (blocks == 1) {
      add(own);
    } else {
#pragma unroll 2
      for (int rank = 0; rank < blocks; ++rank) add(*ptx::in_block(&own, rank));
    }
    with_output_type<typename Config::CallerType>(args.out, [&](auto type) {
      store_runs<decltype(type)>(args.out, {corner.layer, corner.row + first, corner.col + col},
                                 row_step, totals,
                                 [&](int i) { return first + i * row_step < rows_left; });
    });
  }
}

// Of the sums that lie in C.
template <class Config, class Test>
FASTGEMM_DEVICE bool has_any(const Strips<Config>& strips, const GemmArgs& args, const Work& work,
                             Test test) {
  bool found = false;
#pragma unroll
  for (int strip = 0; strip < Config::kTileM / 16; ++strip) {
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) {
      const Position held = accumulator_position(lane_index(), i);
      found |= (16 * strip + held.row < args.m - work.row) & (held.col < args.n - work.col) &
               test(strips.at[strip][i]);
    }
  }
  return found;
}

template <class Config>
FASTGEMM_DEVICE void clear_ring() {
  constexpr int kBytes = Config::kStages * sizeof(ThinStage<Config>);
  ptx::wait_for_copies<0>();
  __syncthreads();
#pragma unroll 1
  for (int at = thread_index() * kVectorBytes; at < kBytes; at += Config::kThreads * kVectorBytes)
    memory_as<Run<float, 4>>(ptx::shared_memory() + at) = {};
  __syncthreads();
}

// Gives the warp its part of the tile's sums, and ends at a barrier. Returns false if a quick pass
// has failed.
template <class Config, class Warp>
FASTGEMM_DEVICE bool sum_tile(const GemmArgs& args, const Work& work, Warp& warp) {
  constexpr int kStages = Config::kStages;
  constexpr int kRound = Config::kWarps * Warp::kStepDepth;
  static_assert(Config::kTileK % kRound == 0);
  TilesOfA<Config> a(args.a, work, work.row, args.m);
  TilesOfB<Config> b(args.b, work, work.col, args.n);
  auto* const ring = &memory_as<ThinStage<Config>>(ptx::shared_memory());
  const auto fill = [&](int stage) {
    a.copy_async(ring[stage].a);
    b.copy_async(ring[stage].b);
    ptx::commit_copies();
  };
  // A barrier.
  const auto has_failed = [&] {
    if constexpr (bf16x6::SplitsQuickly<Warp>) {
      const auto is_not_finite = [](float sum) { return !is_finite(sum); };
      return __builtin_expect(ptx::barrier_any(1, Config::kThreads, warp.has_doubts()), 0) &&
             ptx::barrier_any(1, Config::kThreads,
                              has_any(warp.strips(), args, work, is_not_finite));
    } else {
      __syncthreads();
      return false;
    }
  };

  // What lies past the edge could cause doubts, and so another pass.
  if constexpr (std::is_base_of_v<bf16x6::CarefulSplitter, Warp>) clear_ring<Config>();
#pragma unroll 1
  for (int stage = 0; stage < kStages - 1; ++stage) fill(stage);

  const int first_l = static_cast<int>(threadIdx.x / kWarpSize) * Warp::kStepDepth;
  int reading = 0;
#pragma unroll 1
  for (int left = work.k_count; left > 0; left -= Config::kTileK) {
    ptx::wait_for_copies<kStages - 2>();
    if (bf16x6::SplitsQuickly<Warp> && reading == 1) {
      if (has_failed()) return false;  // once in each lap of the ring
    } else {
      __syncthreads();
    }
    fill(reading == 0 ? kStages - 1 : reading - 1);
#pragma unroll
    for (int round = 0; round < Config::kTileK; round += kRound) {
      const int l = first_l + round;
      warp.multiply(
          [&](Position near, int row, int later) {
            return a.at(ring[reading].a, near, {row, l + later});
          },
          [&](Position near, int row, int later) {
            return b.at(ring[reading].b, near, {row, l + later});
          });
    }
    warp.finish_stage(left <= Config::kTileK);
    reading = reading == kStages - 1 ? 0 : reading + 1;
  }
  return !has_failed();
}

// The rare passes must not take so many registers that a second block no longer fits. 0 leaves
// the choice to the compiler.
template <class Config, class Warp>
inline constexpr int kLeastThinBlocks =
    Config::kThreads > 128 && bf16x6::SplitsQuickly<Warp> ? 2 : 0;

template <class Config, class Warp>
__global__ __launch_bounds__(Config::kThreads, kLeastThinBlocks<Config, Warp>) void thin_gemm(
    const __grid_constant__ GemmArgs args) {
  const int blocks = args.cluster_slices.count;
  const Work work = slice_of(work_at<Config>(args, blockIdx.x / blocks), args.cluster_slices,
                             ptx::cluster_rank());
  ptx::wait_for_earlier_kernels();
  Strips<Config> strips;
  const auto set_strips = [&](auto& warp) {
    const bool is_whole = sum_tile<Config>(args, work, warp);
    strips = warp.strips();
    return is_whole;
  };
  if constexpr (bf16x6::SplitsQuickly<Warp>) {
    bf16x6::sum_by_splitting<Warp, Config::kThreads>(
        memory_as<float[sizeof strips / sizeof(float)]>(&strips), set_strips,
        [&] { return has_any(strips, args, work, [](float sum) { return is_nan(sum); }); });
  } else {
    Warp warp;
    set_strips(warp);
  }

  // The ring becomes the warps' sums.
  auto& shared = memory_as<SumsOfWarps<Config>>(ptx::shared_memory());
  share_sums(shared, strips);
  blocks == 1 ? __syncthreads() : ptx::sync_cluster();
  store_totals(shared, args, work);
  if (blocks > 1) ptx::sync_cluster();  // the others may still be reading
}

template <Family kFamily, Format kFormat, template <class> class Warp>
void launch_thin(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) {
  with_config<ThinRows, kFamily, kFormat, Style::thin>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        constexpr int kSharedBytes =
            greatest(Config::kStages * sizeof(ThinStage<Config>), sizeof(SumsOfWarps<Config>));
        static_assert(kSharedBytes <= Config::kSharedLimit);
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        const int blocks = args.cluster_slices.count;
        launch<thin_gemm<Config, Warp<Config>>>(
            queue,
            {std::int64_t{blocks} * args.order.count(), Config::kThreads, kSharedBytes, blocks},
            args);
      });
}

}  // namespace fastgemm
