// The producers: one thread for A and one for B. A lone thread takes several cycles for each
// instruction, and a small tile's stage lasts only a few hundred, so their loop has to be short.
#pragma once

#include "kernels/f16x3/choice.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/wgmma/wgmma_args.cuh"

namespace fastgemm {

constexpr int blocks_per_cluster(const GemmArgs& args) {
  return args.tuning.cluster * args.cluster_slices.count;
}

template <class Body>
FASTGEMM_DEVICE void for_each_position(const GemmArgs& args, Body body) {
  const auto cluster = static_cast<std::uint32_t>(blocks_per_cluster(args));
#pragma unroll 1
  for (std::uint32_t position = blockIdx.x / cluster; position < args.order.count();
       position += gridDim.x / cluster) {
    body(position);
  }
}

// Such a kernel leaves a tile that needs the full range to the repair. Its producers then send one
// empty stage. Looking at a tile's rows takes a producer's whole warp.
template <class Config>
inline constexpr bool kChoosesFormat =
    Config::kFormat == Format::f16x3&& Config::kStyle == Style::tiled;

// Leaves out the k at which these rows of a triangular operand hold only zeros.
FASTGEMM_DEVICE void skip_zeros(Work& work, Triangle nonzeros, int first_row, int rows) {
  constexpr int kGrain = 64;
  if (nonzeros == Triangle::lower) {
    work.k_count = least(work.k_count, round_up(first_row + rows, kGrain));
  } else if (nonzeros == Triangle::upper) {
    work.k_begin = first_row / kGrain * kGrain;
    work.k_count -= work.k_begin;
  }
}

// kSharers blocks take turns with the boxes, and each loads its boxes for all of them.
template <class Config, bool kIsA, Major kMajor, int kSharers>
FASTGEMM_DEVICE void produce_operand(Ring<Config>& ring, const WgmmaArgs& args) {
  using Tiles = Ring<Config>;
  constexpr bool kByK = kMajor == Major::k;
  constexpr int kRows = kIsA ? Config::kTileM : Config::kTileN;
  constexpr int kBoxRows = Tiles::box_rows(kMajor, kRows);
  constexpr int kWidth = kIsA ? kWidthOfA<Config> : kWidthOfB<Config>;
  const GemmArgs& gemm = args.gemm;
  const MappedOperand& operand = kIsA ? args.a : args.b;
  const bool evicts = operand.evicts;
  const int my_first_row = kSharers == 1 ? 0 : ptx::cluster_rank() * kBoxRows;

  typename Tiles::Cursor cursor;
  const auto load_tile = [&](const Work& work) {
    const int corner = kIsA ? work.row : work.col;
    const int matrix = (kIsA ? gemm.a : gemm.b).batch_stride == 0 ? 0 : work.batch;
    // Filling with zeros is slow, so rows past the edge are left out. What a stage holds there
    // reaches only sums that are never stored.
    const int rows = greatest(least((kIsA ? gemm.m : gemm.n) - corner, kRows), 0);
    const int bytes = (kByK ? rows : round_up(rows, kBoxRows)) * kSwizzleBytes;
    if constexpr (kIsA) {
      ring.wait_until_empty(cursor);
      ring.work[cursor.stage] = work;
    }
    if (kChoosesFormat<Config> && work.products == Products::none) {
      ring.wait_until_empty(cursor);
      ring.full[cursor.stage].arrive_expecting(0);
      cursor = cursor.next();
      return;
    }
    const bool skips_low_stages = kChoosesFormat<Config> && work.products == Products::high;
    const bool lacks_low_halves =
        kChoosesFormat<Config> &&
        work.products == (kIsA ? Products::with_low_b : Products::with_low_a);
    const int stride = skips_low_stages ? 2 : 1;
    int l = work.k_begin * kWidth;
#pragma unroll 1
    for (int left = Tiles::stages_for(work.k_count); left > 0; left -= stride) {
      std::byte* const tile = kIsA ? ring.stages[cursor.stage].a : ring.stages[cursor.stage].b;
      ptx::Barrier& full = ring.full[cursor.stage];
      ring.wait_until_empty(cursor);
      const bool is_empty = lacks_low_halves && left % 2 == 1;
      full.arrive_expecting(is_empty ? 0 : bytes);
#pragma unroll
      for (int turn = 0; turn < kRows; turn += kSharers * kBoxRows) {
        const int row = my_first_row + turn;
        if (row >= rows || is_empty) break;
        const auto at = kByK ? ptx::BoxCorner{l, corner + row, matrix}
                             : ptx::BoxCorner{corner + row, l, matrix};
        const TensorMap& map = kByK && rows - row < kBoxRows ? operand.last_box_map : operand.map;
        if constexpr (kSharers == 1) {
          ptx::load_box(tile + row * kSwizzleBytes, map, at, full, evicts);
        } else {
          ptx::multicast_box(tile + row * kSwizzleBytes, map, at, full, evicts);
        }
      }
      if (left > stride) l += stride * Tiles::kStageDepth * kWidth;  // one more step could overflow
      cursor = cursor.next();
    }
  };
  for_each_position(gemm, [&](std::uint32_t position) {
    const int place_in_pair = ptx::cluster_rank() & (gemm.tuning.cluster - 1);
    Work work = slice_of(work_at<Config>(gemm, position, place_in_pair), gemm.cluster_slices,
                         ptx::cluster_rank());
    if constexpr (kChoosesFormat<Config>) {
      // The blocks of a pair share their stages, so they decide together.
      const int row = work.row - place_in_pair * Config::kTileM;
      if (gemm.slices * gemm.cluster_slices.count == 1) {
        // As for a pair of blocks, so that the size of the cluster changes no bit.
        constexpr int kPair = 2 * Config::kTileM;
        skip_zeros(work, gemm.guard.unsplit_a.nonzeros, row / kPair * kPair, kPair);
        skip_zeros(work, gemm.guard.unsplit_b.nonzeros, work.col, Config::kTileN);
      }
      ptx::wait_for_earlier_kernels();
      work.products =
          choose_products<Config::kTileM, Config::kTileN, 2>(gemm, work, row, gemm.tuning.cluster);
      if (ptx::elect_one_lane()) load_tile(work);
      __syncwarp();
    } else {
      ptx::wait_for_earlier_kernels();  // only now, so that the first tile's divisions are hidden
      load_tile(work);
    }
  });
  if (kChoosesFormat<Config> && !ptx::elect_one_lane()) return;
  // The other block signals this one's barriers, so they must last until it has finished.
  if constexpr (kSharers > 1) {
    for (int stage = 0; stage < Tiles::kStages; ++stage, cursor = cursor.next()) {
      ring.wait_until_empty(cursor);
    }
  }
}

template <class Config>
FASTGEMM_DEVICE void produce(Ring<Config>& ring, const WgmmaArgs& args, int producer) {
  if (producer == 0) {
    return with_layout_of<Config, true>(
        args.gemm, [&](auto major) { produce_operand<Config, true, major, 1>(ring, args); });
  }
  with_layout_of<Config, false>(args.gemm, [&](auto major) {
    if (args.gemm.tuning.cluster == 1) {
      produce_operand<Config, false, major, 1>(ring, args);
    } else {
      produce_operand<Config, false, major, 2>(ring, args);
    }
  });
}

}  // namespace fastgemm
