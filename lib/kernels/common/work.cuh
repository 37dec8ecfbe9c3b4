// The piece of work at each position of the tile order: one tile of C, over one slice of k.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

struct Work {
  int row;
  int col;
  int batch;
  int slice;
  int layer;
  int k_begin;
  int k_count;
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

}  // namespace fastgemm
