// The wgmma family, for Hopper: persistent blocks whose warpgroups have roles.
//
// Two producer threads ask TMA for tiles of A and B, and run ahead of the consumers as
// far as the ring allows, into the next tile of C if they can. Each consumer warpgroup multiplies
// 64 rows of the tile straight from shared memory, then stores them. In a cluster of two, the
// blocks take tiles one above the other, and each loads half of their common B for both. A
// cluster may instead share the k of a single tile; see cluster_sum.cuh.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/common/long_sum.cuh"
#include "kernels/common/work.cuh"
#include "kernels/f16x3/guard.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/wgmma/cluster_sum.cuh"
#include "kernels/wgmma/multiply_direct.cuh"
#include "kernels/wgmma/produce.cuh"
#include "kernels/wgmma/rows.h"
#include "kernels/wgmma/store.cuh"

namespace fastgemm {

// Returns whether this warp is to store the sums, and sets which of them it may.
template <class Config>
FASTGEMM_DEVICE bool multiply_and_guard(Consumer<Config>& consumer, const GemmArgs& gemm,
                                        const Work& work, float (&sums)[Config::kTileN / 2],
                                        KeepUnmarked& keep) {
  constexpr bool kDirect = Config::kStyle == Style::direct;
  constexpr int kChunkStages = 128;
  float parts[Config::kTileN / 2] = {};  // left unset, their registers would count as always in use
  const int row = work.row + consumer.warp * kPatchRows + accumulator_position(lane_index(), 0).row;
  DirectRow a_rows[2] = {DirectRow(row < gemm.m), DirectRow(row + 8 < gemm.m)};
  DirectRow::Positions positions[2];
  const auto make_guard = [&] {
    return StripGuard<Config::kTileN / 2>(gemm, work, {consumer.warp * kPatchRows, 0}, kF16x3Bias);
  };
  make_guard().prefetch(!kDirect);
  int l = work.k_begin;
  sum_in_chunks(sums, Ring<Config>::stages_for(work.k_count), kChunkStages, [&](int stages) {
    if constexpr (kDirect) {
      multiply_direct_f16x3(consumer, l, stages, gemm.guard.tolerances, a_rows, positions, sums,
                            parts);
      l += stages * kFloatsPerStage;
    } else {
      multiply_f16x3_tile(consumer, work.products, stages, sums, parts);
    }
  });
  if constexpr (kDirect) {
    const Tolerances& tolerances = gemm.guard.tolerances;
    keep.all = !make_guard().resolve_unsplit(
        {a_rows[0].summary(tolerances), a_rows[1].summary(tolerances)},
        [&](int half, bool is_short) { return a_rows[half].terms(positions[half], is_short); },
        sums);
  } else {
    if (!sum_in_cluster(consumer, gemm.cluster_slices.count, sums, parts)) return false;
    keep.all = !make_guard().resolve_all(sums, parts);
  }
  return true;
}

template <class Config>
FASTGEMM_DEVICE void consume(Ring<Config>& ring, const WgmmaArgs& args, int warp) {
  const GemmArgs& gemm = args.gemm;
  Consumer<Config> consumer{ring, warp, gemm.tuning.cluster};
  WarpStore<Config> store(ring, warp, args.c_is_mapped ? &args.c : nullptr, gemm.tuning.evicts_c);
  if constexpr (Config::kFormat == Format::f16x3) F16x3Turns::start(warp);
  for_each_position(gemm, [&](std::uint32_t /*position*/) {
    const Work work = consumer.next_work();
    if constexpr (kChoosesFormat<Config>) {
      if (__builtin_expect(work.products == Products::none, 0)) {
        consumer.release(consumer.acquire());
        return mark_tile<Config::kTileM, Config::kTileN, Config::kThreads>(
            gemm, work, warp * kWarpSize + lane_index());
      }
    }
    const Target at{work.layer, work.row + warp * kPatchRows, work.col};
    if (!gemm.swapped) prefetch_old_values<kPatchRows, Config::kTileN>(gemm.out, at);
    float sums[Config::kTileN / 2];
    if constexpr (Config::kFormat == Format::f16x3) {
      KeepUnmarked keep;
      if (multiply_and_guard(consumer, gemm, work, sums, keep)) store.store(gemm, at, sums, keep);
    } else {
      const int stages = Ring<Config>::stages_for(work.k_count);
      if constexpr (Config::kStyle == Style::direct) {
        multiply_direct_tf32(consumer, stages, sums);
      } else {
        with_layout_of<Config, true>(gemm, [&](auto major_a) {
          with_layout_of<Config, false>(gemm, [&](auto major_b) {
            multiply_tile<decltype(major_a)::value, major_b>(
                consumer, stages, sums, [&](bool is_last) { store.store_held(is_last); });
          });
        });
      }
      float unused[Config::kTileN / 2];
      if (sum_in_cluster(consumer, gemm.cluster_slices.count, sums, unused))
        store.store(gemm, at, sums, KeepAll{});
    }
  });
  store.finish();
}

template <class Config>
__global__ __launch_bounds__(kGroupThreads + Config::kThreads,
                             1) void wgmma_gemm(const __grid_constant__ WgmmaArgs args) {
  // An even share of the registers is too few for wide tiles.
  constexpr bool kSharesRegisters = Config::kWarps > kWarpsPerGroup;
  auto& ring = memory_as<Ring<Config>>(ptx::shared_memory());
  const int warp = ptx::warp_index();
  if (thread_index() == 0) {
    ptx::prefetch_map(args.a.map);
    ptx::prefetch_map(args.b.map);
    if (args.c_is_mapped) ptx::prefetch_map(args.c);
    ring.init(args.gemm.tuning.cluster, args.gemm.cluster_slices.count);
  }
  ptx::sync_cluster();

  if (warp < kWarpsPerGroup) {
    if constexpr (kSharesRegisters) ptx::shrink_registers_to<24>();
    if (warp < kProducers && (kChoosesFormat<Config> || ptx::elect_one_lane()))
      produce(ring, args, warp);
  } else {
    if constexpr (kSharesRegisters) ptx::grow_registers_to<kConsumerRegisters<Config>>();
    ptx::wait_for_earlier_kernels();
    consume(ring, args, warp - kWarpsPerGroup);
  }
}

template <>
template <Format kFormat, Style kStyle>
void Launchers<Family::wgmma>::run(const KernelSpec& spec, const Queue& queue,
                                   const GemmArgs& gemm_args) {
  with_config<WgmmaRows, Family::wgmma, kFormat, kStyle>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        static_assert(sizeof(Ring<Config>) <= Config::kSharedLimit);
        const GemmArgs gemm = with_tile_order<Config>(gemm_args);
        const auto positions = static_cast<int>(gemm.order.count());
        const int clusters =
            gemm.cluster_slices.count > 1 ? positions : least(gemm.tuning.clusters, positions);
        launch<wgmma_gemm<Config>>(
            queue,
            {clusters * blocks_per_cluster(gemm), kGroupThreads + Config::kThreads,
             sizeof(Ring<Config>), blocks_per_cluster(gemm)},
            map_matrices<Config>(gemm));
      });
}

}  // namespace fastgemm
