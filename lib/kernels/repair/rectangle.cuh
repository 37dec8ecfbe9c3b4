// Some rows by some columns of C, cut into the repair's tiles, and how long those take.
#pragma once

#include "kernels/repair/chunks.cuh"

namespace fastgemm {

FASTGEMM_DEVICE int rows_of(const GemmArgs& args, bool of_b) { return of_b ? args.n : args.m; }

// A few lines stay in the cache, so a short side is quick to gather in any layout.
FASTGEMM_DEVICE bool is_slow_to_gather(const GemmArgs& args, bool of_b) {
  return (of_b ? args.b : args.a).major == Major::mn && rows_of(args, of_b) > 2 * bf16x6::kTileRows;
}

struct Rectangle {
  bool swapped;
  int rows;
  int cols;
  int tile_cols;
  TileOrder order;

  FASTGEMM_DEVICE Rectangle(const GemmArgs& args, int c_rows, int c_cols, int cols_per_tile)
      : swapped(swaps(args, c_rows, c_cols)),
        rows(swapped ? c_cols : c_rows),
        cols(swapped ? c_rows : c_cols),
        tile_cols(cols_per_tile),
        order(make_tile_order(rows, cols, 1, bf16x6::kTileRows, tile_cols)) {}

  FASTGEMM_DEVICE RepairJob job(int layer, int set_of_c_rows, std::uint32_t position,
                                std::uint32_t first_panel) const {
    const TileIndex tile = order.at(position);
    const int row = static_cast<int>(tile.m) * bf16x6::kTileRows;
    const int col = static_cast<int>(tile.n) * tile_cols;
    return {layer,
            row,
            col,
            first_panel + tile.n,
            static_cast<std::uint8_t>(least(rows - row, bf16x6::kTileRows)),
            static_cast<std::uint8_t>(least(cols - col, tile_cols)),
            static_cast<std::uint8_t>(set_of_c_rows + (swapped ? 1 : 0))};
  }

 private:
  // The shorter side becomes the tiles' columns, which can be narrow and take room to split. Of two
  // long sides an MN-major one does, since it is the slower to gather and is then read only once.
  static FASTGEMM_DEVICE bool swaps(const GemmArgs& args, int c_rows, int c_cols) {
    constexpr int kLongSide = 6 * bf16x6::kTileRows;
    const bool both_long =
        least(c_rows, c_cols) > greatest(kLongSide, greatest(c_rows, c_cols) / 2);
    if (!both_long || args.a.major == args.b.major) return c_rows < c_cols;
    return args.a.major == Major::mn;
  }
};

// What one stage of one tile takes on Hopper, in microseconds. Only the ratios matter.
struct StageCost {
  float of_products;
  float of_gathering;
};

FASTGEMM_DEVICE StageCost cost_of(const GemmArgs& args, const Rectangle& rectangle) {
  if (rectangle.order.count() == 0) return {};
  // In proportion to the cache lines that it touches, each of which holds 32 values.
  const auto of_gathering = [&](bool of_b, int count) {
    if (!is_slow_to_gather(args, of_b) || count == rows_of(args, of_b)) return 0.0F;
    const float spacing = fminf(static_cast<float>(rows_of(args, of_b)) / count, 32);
    return 0.6F * spacing * least(count, bf16x6::kTileRows) / bf16x6::kTileRows;
  };
  return {2 + 0.012F * least(rectangle.cols, rectangle.tile_cols),
          of_gathering(rectangle.swapped, rectangle.rows) +
              of_gathering(!rectangle.swapped, rectangle.cols) / rectangle.order.tiles_m};
}

// Of one stage of all tiles, as if all layers had these two. A tile that gathers may come last.
template <int kTileCols>
FASTGEMM_DEVICE float time_of(const GemmArgs& args, const RepairSpace& space,
                              const Rectangle& first, const Rectangle& second) {
  const int layers = args.batch * args.slices;
  std::uint32_t tiles = 0;
  float total = 0;
  StageCost longest{};
#pragma unroll 1
  for (int i = 0; i < 2; ++i) {
    const Rectangle rectangle = i == 0 ? first : second;
    const StageCost cost = cost_of(args, rectangle);
    const std::uint32_t count = rectangle.order.count() * layers;
    tiles += count;
    total += count * (cost.of_products + cost.of_gathering);
    longest = {fmaxf(longest.of_products, cost.of_products),
               fmaxf(longest.of_gathering, cost.of_gathering)};
  }
  // Other layers may well have more tiles, and then too many to share their k.
  const int sharers =
      Chunking<kTileCols>(args, space, layers > 1 ? 2 * tiles : tiles).blocks_per_tile;
  return fmaxf(total / gridDim.x, longest.of_products / sharers) + longest.of_gathering / sharers;
}

}  // namespace fastgemm
