// The order in which blocks take the tiles of C, for every kernel family.
//
// Blocks that run together should share rows of A and B, so that each is read from memory once and
// from the L2 cache after that. So tiles go down a band of a few rows, column by column, and the
// next band runs back the other way, starting on the part of B that is still cached.
//
// A triangle of C is first folded into a rectangle: its shortest row of tiles goes beside its
// longest, and so on. Where such a pair falls short, it takes a tile or two from outside.
#pragma once

#include <cstdint>

#include "core/integer.h"
#include "core/problem.h"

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
  // The rectangle that the bands cut. After a folded one comes the triangle's middle row, if any.
  std::uint32_t rows;
  std::uint32_t cols;
  std::uint32_t per_layer;
  Triangle triangle;
  std::uint16_t tile_m;
  std::uint16_t tile_n;

  constexpr std::uint32_t count() const { return per_layer * layers; }

  constexpr TileIndex at(std::uint32_t position) const {
    const std::uint32_t layer = position / per_layer;
    const std::uint32_t in_layer = position % per_layer;
    TileIndex tile{rows, in_layer - rows * cols, layer};
    if (in_layer < rows * cols) {
      const std::uint32_t band = in_layer / (band_height * cols);
      const std::uint32_t in_band = in_layer % (band_height * cols);
      const std::uint32_t height = least(band_height, rows - band * band_height);
      const std::uint32_t column = in_band / height;
      tile = {band * band_height + in_band % height, band % 2 == 0 ? column : cols - 1 - column,
              layer};
    }
    return triangle == Triangle::none ? tile : unfolded(tile);
  }

  // How many tiles of a row reach into the triangle. Rows count from the shortest.
  constexpr std::uint32_t length_of(std::uint32_t row) const {
    if (triangle == Triangle::upper) return tiles_n - (tiles_m - 1 - row) * tile_m / tile_n;
    return least(tiles_n, ((row + 1) * tile_m - 1) / tile_n + 1);
  }

 private:
  // Long rows run backwards, so that those of one band share their columns.
  constexpr TileIndex unfolded(TileIndex tile) const {
    const std::uint32_t long_row = tiles_m - 1 - tile.m;
    if (tile.m < rows && cols - tile.n <= length_of(long_row))
      tile = {long_row, cols - 1 - tile.n, tile.layer};
    if (triangle == Triangle::lower) return tile;
    return {tiles_m - 1 - tile.m, tiles_n - 1 - tile.n, tile.layer};
  }
};

// A band is about as tall as the tiles that run at once are wide.
inline constexpr int kBandRows = 2048;

// With a triangle, m must equal n.
constexpr TileOrder make_tile_order(std::int64_t m, std::int64_t n, std::int64_t layers, int tile_m,
                                    int tile_n, Triangle triangle = Triangle::none) {
  const auto tiles_m = static_cast<std::uint32_t>(ceil_div(m, tile_m));
  const auto tiles_n = static_cast<std::uint32_t>(ceil_div(n, tile_n));
  TileOrder order{tiles_m,
                  tiles_n,
                  static_cast<std::uint32_t>(layers),
                  least(tiles_m, static_cast<std::uint32_t>(kBandRows / tile_m)),
                  tiles_m,
                  tiles_n,
                  tiles_m * tiles_n,
                  triangle,
                  static_cast<std::uint16_t>(tile_m),
                  static_cast<std::uint16_t>(tile_n)};
  if (triangle == Triangle::none) return order;
  order.rows = tiles_m / 2;
  order.cols = 0;
  for (std::uint32_t row = 0; row < order.rows; ++row)
    order.cols = greatest(order.cols, order.length_of(row) + order.length_of(tiles_m - 1 - row));
  order.per_layer = order.rows * order.cols + tiles_m % 2 * order.length_of(order.rows);
  return order;
}

}  // namespace fastgemm
