// The piece of work at each position of the tile order: one tile of C, over one slice of k.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

// Of the f16x3 format; see f16x3/choice.cuh. `high` is that of the two high halves alone.
enum class Products : std::uint8_t { all, with_low_a, with_low_b, high, none };

struct Work {
  int row;
  int col;
  int batch;
  int slice;
  int layer;
  int k_begin;
  int k_count;
  Products products = Products::all;
};

// A cluster takes one position, and its blocks lie one above the other.
template <class Config>
GemmArgs with_tile_order(GemmArgs args) {
  args.order = make_tile_order(args.m, args.n, std::int64_t{args.batch} * args.slices,
                               Config::kTileM * args.tuning.cluster, Config::kTileN, args.triangle);
  return args;
}

template <class Config>
FASTGEMM_DEVICE Work work_at(const GemmArgs& args, std::uint32_t position, int rank = 0) {
  const TileIndex tile = args.order.at(position);
  const auto slices = static_cast<std::uint32_t>(args.slices);
  const std::int64_t k_begin = tile.layer % slices * args.k_per_slice;
  return {(static_cast<int>(tile.m) * args.tuning.cluster + rank) * Config::kTileM,
          static_cast<int>(tile.n) * Config::kTileN,
          static_cast<int>(tile.layer / slices),
          static_cast<int>(tile.layer % slices),
          static_cast<int>(tile.layer),
          static_cast<int>(k_begin),
          static_cast<int>(least(args.k_per_slice, args.k - k_begin))};
}

// What block `rank` takes, where those of a cluster share the work's k.
FASTGEMM_DEVICE Work slice_of(Work work, const ClusterSlices& slices, int rank) {
  if (slices.count == 1) return work;
  work.k_begin = rank * slices.k_each;
  work.k_count = least(slices.k_each, work.k_count - work.k_begin);
  return work;
}

}  // namespace fastgemm
