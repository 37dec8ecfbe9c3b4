// The order in which blocks take the tiles of C, for every kernel family.
//
// Blocks that run together should share rows of A and B, so that each is read from memory once and
// from the L2 cache after that. So tiles go down a band of a few rows, column by column, and the
// next band runs back the other way, starting on the part of B that is still cached.
#pragma once

#include <cstdint>

#include "core/integer.h"

namespace fastgemm {

struct TileIndex {
  std::uint32_t m;
  std::uint32_t n;
  std::uint32_t layer;  // which product of a batch, and which slice of k
};

struct TileOrder {
  std::uint32_t tiles_m;
  std::uint32_t tiles_n;
  std::uint32_t layers;
  std::uint32_t band_height;

  constexpr std::uint32_t count() const { return tiles_m * tiles_n * layers; }

  constexpr TileIndex at(std::uint32_t position) const {
    const std::uint32_t layer = position / (tiles_m * tiles_n);
    const std::uint32_t in_layer = position % (tiles_m * tiles_n);
    const std::uint32_t band = in_layer / (band_height * tiles_n);
    const std::uint32_t in_band = in_layer % (band_height * tiles_n);
    const std::uint32_t height = least(band_height, tiles_m - band * band_height);
    const std::uint32_t column = in_band / height;
    return {band * band_height + in_band % height, band % 2 == 0 ? column : tiles_n - 1 - column,
            layer};
  }
};

// A band is about as tall as the tiles that run at once are wide.
inline constexpr int kBandRows = 2048;

constexpr TileOrder make_tile_order(std::int64_t m, std::int64_t n, std::int64_t layers, int tile_m,
                                    int tile_n) {
  const auto tiles_m = static_cast<std::uint32_t>(ceil_div(m, tile_m));
  return {tiles_m, static_cast<std::uint32_t>(ceil_div(n, tile_n)),
          static_cast<std::uint32_t>(layers),
          least(tiles_m, static_cast<std::uint32_t>(kBandRows / tile_m))};
}

}  // namespace fastgemm
