// The wgmma family, for Hopper: persistent blocks whose warpgroups have roles.
//
// One producer thread asks the copy engine for tiles of A and B, and runs ahead of the consumers as
// far as the ring allows, into the next tile of C if it can. Each consumer warpgroup multiplies 64
// rows of the tile straight from shared memory, then stores them. In a cluster of two, the blocks
// take tiles one above the other, and each loads half of their common B for both.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/common/long_sum.cuh"
#include "kernels/common/work.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/split/guard.cuh"
#include "kernels/wgmma/multiply_direct.cuh"
#include "kernels/wgmma/store.cuh"

namespace fastgemm {

struct WgmmaArgs {
  TensorMap a;
  TensorMap b;
  TensorMap c;
  int box_bytes_a;
  int box_bytes_b;
  bool c_is_mapped;
  bool streams_c;

  GemmArgs gemm;
};

// How many of an operand's elements one k takes: two, once the pre-pass has split it.
template <class Config>
inline constexpr int kWidthOfB = Config::kFormat == Format::split ? 2 : 1;
template <class Config>
inline constexpr int kWidthOfA = Config::kStyle == Style::direct ? 1 : kWidthOfB<Config>;

template <class Body>
FASTGEMM_DEVICE void for_each_position(const GemmArgs& args, Body body) {
  const auto cluster = static_cast<std::uint32_t>(args.cluster);
#pragma unroll 1
  for (std::uint32_t position = blockIdx.x / cluster; position < args.order.count();
       position += gridDim.x / cluster) {
    body(position);
  }
}

template <Major kMajor>
FASTGEMM_DEVICE ptx::BoxCorner box_corner(const Operand& operand, int batch, int row, int l) {
  const int matrix = operand.batch_stride == 0 ? 0 : batch;
  return kMajor == Major::k ? ptx::BoxCorner{l, row, matrix} : ptx::BoxCorner{row, l, matrix};
}

template <class Config>
FASTGEMM_DEVICE void produce(Ring<Config>& ring, const WgmmaArgs& args) {
  using Tiles = Ring<Config>;
  const GemmArgs& gemm = args.gemm;
  typename Tiles::Cursor cursor;
  for_each_position(gemm, [&](std::uint32_t position) {
    const Work work = work_at<Config>(gemm, position, ptx::cluster_rank());
    const int stages = Tiles::stages_for(work.k_count);
    // Filling with zeros is slow, so boxes past the edge are left out. What a stage holds there
    // reaches only sums that are never stored.
    const int boxes_a =
        ceil_div(greatest(least(gemm.m - work.row, Config::kTileM), 0), Tiles::kBoxRowsA);
    const int boxes_b = ceil_div(least(gemm.n - work.col, Config::kTileN), Tiles::kBoxRowsB);
    const int bytes = boxes_a * args.box_bytes_a + boxes_b * args.box_bytes_b;
#pragma unroll 1
    for (int done = 0; done < stages; ++done, cursor = cursor.next()) {
      const int l = work.k_begin + done * Tiles::kStageDepth;
      auto& stage = ring.stages[cursor.stage];
      ptx::Barrier& full = ring.full[cursor.stage];
      ring.wait_until_empty(cursor);
      if (done == 0) ring.work[cursor.stage] = work;
      full.arrive_expecting(bytes);
#pragma unroll
      for (int row = 0; row < Config::kTileM; row += Tiles::kBoxRowsA) {
        if (row / Tiles::kBoxRowsA >= boxes_a) break;
        const auto at =
            box_corner<Config::kMajorA>(gemm.a, work.batch, work.row + row, l * kWidthOfA<Config>);
        ptx::load_box(stage.a + row * kSwizzleBytes, args.a, at, full);
      }
#pragma unroll
      for (int row = 0; row < Config::kTileN; row += Tiles::kBoxRowsB) {
        if (row / Tiles::kBoxRowsB >= boxes_b) break;
        const auto at =
            box_corner<Config::kMajorB>(gemm.b, work.batch, work.col + row, l * kWidthOfB<Config>);
        if (gemm.cluster == 1) {
          ptx::load_box(stage.b + row * kSwizzleBytes, args.b, at, full);
        } else if (row / Tiles::kBoxRowsB % 2 == ptx::cluster_rank()) {
          ptx::multicast_box(stage.b + row * kSwizzleBytes, args.b, at, full, 2);
        }
      }
    }
  });
  // The other block signals this one's barriers, so they must last until it has finished.
  if (gemm.cluster == 1) return;
  for (int stage = 0; stage < Tiles::kStages; ++stage, cursor = cursor.next()) {
    ring.wait_until_empty(cursor);
  }
}

// Returns which of the sums may be stored.
template <class Config>
FASTGEMM_DEVICE KeepUnmarked multiply_and_guard(Consumer<Config>& consumer, const GemmArgs& gemm,
                                                const Work& work,
                                                float (&sums)[Config::kTileN / 2]) {
  constexpr bool kDirect = Config::kStyle == Style::direct;
  constexpr int kStretchStages = 128;
  float parts[Config::kTileN / 2] = {};  // left unset, their registers would count as always in use
  const int row = work.row + consumer.warp * kPatchRows + accumulator_position(lane_index(), 0).row;
  RunningSplit a_rows[2] = {RunningSplit(row < gemm.m), RunningSplit(row + 8 < gemm.m)};
  sum_in_stretches(sums, Ring<Config>::stages_for(work.k_count), kStretchStages, [&](int stages) {
    if constexpr (kDirect) {
      multiply_direct_split(consumer, stages, allowance_for(gemm.guard.tolerance), a_rows, sums,
                            parts);
    } else {
      multiply_split_tile(consumer, stages, sums, parts);
    }
  });
  const StripGuard<Config::kTileN / 2> guard(gemm, work, {consumer.warp * kPatchRows, 0},
                                             kSplitBias);
  if constexpr (kDirect) {
    return {!guard.resolve_all({a_rows[0].summary(), a_rows[1].summary()}, false, sums, sums)};
  } else {
    return {!guard.resolve_all(sums, parts)};
  }
}

template <class Config>
FASTGEMM_DEVICE void consume(Ring<Config>& ring, const WgmmaArgs& args, int warp) {
  const GemmArgs& gemm = args.gemm;
  Consumer<Config> consumer{ring, warp, gemm.cluster};
  WarpStore<Config> store(ring, warp, args.c_is_mapped ? &args.c : nullptr, args.streams_c);
  for_each_position(gemm, [&](std::uint32_t /*position*/) {
    const Work work = consumer.next_work();
    const Target at{work.layer, work.row + warp * kPatchRows, work.col};
    float sums[Config::kTileN / 2];
    if constexpr (Config::kFormat == Format::split) {
      const KeepUnmarked keep = multiply_and_guard(consumer, gemm, work, sums);
      store.store(gemm, at, sums, keep);
    } else {
      const int stages = Ring<Config>::stages_for(work.k_count);
      if constexpr (Config::kStyle == Style::direct) {
        multiply_direct_tf32(consumer, stages, sums);
      } else {
        multiply_tile(consumer, stages, sums);
      }
      store.store(gemm, at, sums, KeepAll{});
    }
  });
  store.finish();
}

template <class Config>
__global__ __launch_bounds__(kGroupThreads + Config::kThreads,
                             1) void wgmma_gemm(const __grid_constant__ WgmmaArgs args) {
  // Three warpgroups start with 168 registers each, which is too few for wide tiles.
  constexpr bool kSharesRegisters = Config::kWarps > kWarpsPerGroup;
  auto& ring = memory_as<Ring<Config>>(ptx::shared_memory());
  const int warp = ptx::warp_index();
  if (thread_index() == 0) {
    ptx::prefetch_map(args.a);
    ptx::prefetch_map(args.b);
    if (args.c_is_mapped) ptx::prefetch_map(args.c);
    ring.init(args.gemm.cluster);
  }
  ptx::sync_cluster();
  ptx::wait_for_earlier_kernels();

  if (warp < kWarpsPerGroup) {
    if constexpr (kSharesRegisters) ptx::shrink_registers_to<24>();
    if (thread_index() == 0) produce(ring, args);
  } else {
    if constexpr (kSharesRegisters) ptx::grow_registers_to<240>();
    consume(ring, args, warp - kWarpsPerGroup);
  }
}

// Such a C cannot stay in the L2 cache, and is written faster if the cache does not try to keep it.
inline bool is_bound_by_stores(const GemmArgs& gemm) {
  constexpr std::int64_t kBeyondCacheBytes = std::int64_t{64} << 20;
  return gemm.slices == 1 && gemm.k <= 512 &&
         std::int64_t{gemm.m} * gemm.n * gemm.batch > kBeyondCacheBytes / size_of(gemm.out.c.type);
}

template <class Config>
WgmmaArgs map_matrices(const GemmArgs& gemm) {
  // A K-major operand of a few rows gets a box that is no taller.
  const auto lines_of = [](const Operand& operand, int rows, int box_rows) {
    return operand.major == Major::k ? least(rows, box_rows) : box_rows;
  };
  const int lines_a = lines_of(gemm.a, gemm.m, Ring<Config>::kBoxRowsA);
  const int lines_b = lines_of(gemm.b, gemm.n, Ring<Config>::kBoxRowsB);
  const auto map_input = [&](const Operand& operand, int rows, int width, int box_lines) {
    const bool raw = Config::kFormat == Format::split && width == 1;
    const std::int64_t length = width == 1 ? gemm.k : operand.ld;
    return make_tensor_map(
        {operand.data, raw ? Format::f32 : Config::kFormat,
         footprint_of(operand.major, rows, length), operand.ld, operand.batch_stride, gemm.batch},
        box_lines);
  };
  const Epilogue& out = gemm.out;
  WgmmaArgs args{map_input(gemm.a, gemm.m, kWidthOfA<Config>, lines_a),
                 map_input(gemm.b, gemm.n, kWidthOfB<Config>, lines_b),
                 {},
                 lines_a * kSwizzleBytes,
                 lines_b * kSwizzleBytes,
                 out.beta == 0 && !gemm.swapped && suits_copy_engine(out.c, out.c.type),
                 is_bound_by_stores(gemm),
                 gemm};
  if (args.c_is_mapped) {
    args.c = make_tensor_map({out.c.data,
                              out.c.type == Element::f32 ? Format::f32 : Format::f16,
                              {out.m, out.n},
                              out.c.ld,
                              out.c.batch_stride,
                              gemm.order.layers},
                             kPatchRows);
  }
  return args;
}

template <>
template <Format kFormat, Style kStyle>
void Launchers<Family::wgmma>::run(const KernelSpec& spec, const Queue& queue,
                                   const GemmArgs& unordered) {
  with_config<Family::wgmma, kFormat, kStyle>(
      spec, unordered, [&]<class Config>(Config /*config*/) {
        static_assert(sizeof(Ring<Config>) <= Config::kSharedLimit);
        const GemmArgs gemm = with_tile_order<Config>(unordered);
        const int clusters = least<int>(static_cast<int>(gemm.order.count()),
                                        queue.device->multiprocessors / gemm.cluster);
        launch<wgmma_gemm<Config>>(queue,
                                   {clusters * gemm.cluster, kGroupThreads + Config::kThreads,
                                    sizeof(Ring<Config>), gemm.cluster},
                                   map_matrices<Config>(gemm));
      });
}

}  // namespace fastgemm
