// The wgmma family, for Hopper: persistent blocks whose warpgroups have roles.
//
// One producer thread asks the copy engine for tiles of A and B, and runs ahead of the consumers as
// far as the ring allows, into the next tile of C if it can. Each consumer warpgroup multiplies 64
// rows of the tile straight from shared memory, then stores them. In a cluster of two, the blocks
// take tiles one above the other, and each loads half of their common B for both.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/common/work.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/split/guard.cuh"
#include "kernels/wgmma/multiply.cuh"
#include "kernels/wgmma/store.cuh"

namespace fastgemm {

inline constexpr int kWarpsPerGroup = 4;
inline constexpr int kGroupThreads = kWarpsPerGroup * kWarpSize;

struct WgmmaArgs {
  TensorMap a;
  TensorMap b;
  TensorMap c;
  bool c_is_mapped;
  GemmArgs gemm;
};

template <class Config, class Body>
FASTGEMM_DEVICE void for_each_work(const GemmArgs& args, Body body) {
  const auto cluster = static_cast<std::uint32_t>(args.cluster);
#pragma unroll 1
  for (std::uint32_t position = blockIdx.x / cluster; position < args.order.count();
       position += gridDim.x / cluster) {
    body(work_at<Config>(args, position, ptx::cluster_rank()));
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
  for_each_work<Config>(gemm, [&](const Work& work) {
    const int stages = Tiles::stages_for(work.k_count);
#pragma unroll 1
    for (int done = 0; done < stages; ++done, cursor = cursor.next()) {
      const int l = work.k_begin + done * Tiles::kStageDepth;
      auto& stage = ring.stages[cursor.stage];
      ptx::Barrier& full = ring.full[cursor.stage];
      ring.wait_until_empty(cursor);
      full.arrive_expecting(Tiles::kStageBytes);
#pragma unroll
      for (int box = 0; box < Tiles::kBoxesA; ++box) {
        const auto at =
            box_corner<Config::kMajorA>(gemm.a, work.batch, work.row + box * kBoxLines, l);
        ptx::load_box(stage.a[box], args.a, at, full);
      }
#pragma unroll
      for (int box = 0; box < Tiles::kBoxesB; ++box) {
        const auto at =
            box_corner<Config::kMajorB>(gemm.b, work.batch, work.col + box * kBoxLines, l);
        if (gemm.cluster == 1) {
          ptx::load_box(stage.b[box], args.b, at, full);
        } else if (box % 2 == ptx::cluster_rank()) {
          ptx::multicast_box(stage.b[box], args.b, at, full, 2);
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

template <class Config>
FASTGEMM_DEVICE void consume(Ring<Config>& ring, const WgmmaArgs& args, int warp) {
  const GemmArgs& gemm = args.gemm;
  const TensorMap* const c_map = args.c_is_mapped ? &args.c : nullptr;
  const int warpgroup = warp / kWarpsPerGroup;
  typename Ring<Config>::Cursor cursor;
  WarpStore<Config> store(ring, warp);
  for_each_work<Config>(gemm, [&](const Work& work) {
    const int stages = Ring<Config>::stages_for(work.k_count);
    const Target at{work.layer, work.row + warp * kPatchRows, work.col};
    float sums[Config::kTileN / 2];
    if constexpr (Config::kFormat == Format::split) {
      float parts[Config::kTileN == 256 ? 64 : Config::kTileN / 2];
      multiply_split_tile(ring, cursor, stages, warpgroup, gemm.cluster, sums, parts);
      const KeepUnmarked keep{!resolve_strip(gemm, at, sums, parts)};
      store.store(gemm.out, c_map, at, sums, keep);
    } else {
      multiply_tile(ring, cursor, stages, warpgroup, gemm.cluster, sums);
      store.store(gemm.out, c_map, at, sums, KeepAll{});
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
    ring.init(args.gemm.cluster);
  }
  ptx::sync_cluster();
  ptx::wait_for_earlier_kernels();

  if (warp < kWarpsPerGroup) {
    if constexpr (kSharesRegisters) ptx::shrink_registers_to<40>();
    if (thread_index() == 0) produce(ring, args);
  } else {
    if constexpr (kSharesRegisters) ptx::grow_registers_to<232>();
    consume(ring, args, warp - kWarpsPerGroup);
  }
}

template <class Config>
WgmmaArgs map_matrices(const GemmArgs& gemm) {
  const auto map_input = [&](const Operand& operand, int rows) {
    return make_tensor_map(
        {operand.data, Config::kFormat, footprint_of(operand.major, rows, gemm.k), operand.ld,
         operand.batch_stride, gemm.batch},
        kBoxLines);
  };
  const Epilogue& out = gemm.out;
  WgmmaArgs args{map_input(gemm.a, out.m),
                 map_input(gemm.b, out.n),
                 {},
                 out.beta == 0 && suits_copy_engine(out.c, out.c.type),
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
template <Format kFormat>
void Launchers<Family::wgmma>::run(const KernelSpec& spec, const Queue& queue,
                                   const GemmArgs& unordered) {
  with_config<Family::wgmma, kFormat>(spec, unordered, [&]<class Config>(Config /*config*/) {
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
