// Each map is one-to-one, and each layout is free of bank conflicts for the accesses made to it.
#include <doctest/doctest.h>

#include <set>
#include <tuple>

#include "tile/lane_maps.h"
#include "tile/shared_layout.h"
#include "tile/tile_order.h"

namespace fastgemm {
namespace {

// Whether `lanes` accesses of `bytes` each, at offset(lane), use no bank twice.
template <class Offset>
bool conflict_free(int lanes, int bytes, Offset offset) {
  std::set<int> banks;
  for (int lane = 0; lane < lanes; ++lane) {
    for (int word = 0; word < bytes / 4; ++word) banks.insert((offset(lane) / 4 + word) % 32);
  }
  return static_cast<int>(banks.size()) == lanes * bytes / 4;
}

template <class Map>
bool covers(int count, int rows, int cols, Map map) {
  std::set<std::pair<int, int>> seen;
  for (int i = 0; i < count; ++i) {
    const Position at = map(i);
    if (at.row >= 0 && at.row < rows && at.col >= 0 && at.col < cols) seen.emplace(at.row, at.col);
  }
  return count == rows * cols && static_cast<int>(seen.size()) == count;
}

TEST_CASE("the tile order visits every tile once") {
  for (const int m : {1, 129, 2048, 2049, 5000}) {
    for (const int n : {1, 700}) {
      const TileOrder order = make_tile_order(m, n, 3, 128, 256);
      std::set<std::tuple<unsigned, unsigned, unsigned>> seen;
      for (std::uint32_t position = 0; position < order.count(); ++position) {
        const TileIndex tile = order.at(position);
        REQUIRE((tile.m < order.tiles_m && tile.n < order.tiles_n && tile.layer < 3));
        seen.emplace(tile.m, tile.n, tile.layer);
      }
      CHECK(seen.size() == 3 * ceil_div(m, 128) * ceil_div(n, 256));
    }
  }
}

TEST_CASE("a triangle's order visits each of its tiles once, and few others") {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const auto& [tile_m, tile_n] :
         {std::pair{128, 128}, {256, 160}, {64, 256}, {192, 128}, {32, 4}}) {
      for (const int side : {1, 100, 129, 300, 700, 1025, 4096, 5000}) {
        const TileOrder order = make_tile_order(side, side, 2, tile_m, tile_n, triangle);
        std::set<std::tuple<int, int, unsigned>> seen;
        for (std::uint32_t position = 0; position < order.count(); ++position) {
          const TileIndex tile = order.at(position);
          REQUIRE((tile.m < order.tiles_m && tile.n < order.tiles_n && tile.layer < 2));
          REQUIRE(seen.emplace(tile.m * tile_m, tile.n * tile_n, tile.layer).second);
        }
        for (int row = 0; row < side; row += tile_m) {
          for (int col = 0; col < side; col += tile_n) {
            if (is_inside(triangle, row + tile_m - 1, col) ||
                is_inside(triangle, row, col + tile_n - 1))
              REQUIRE(seen.erase({row, col, 0}) + seen.erase({row, col, 1}) == 2);
          }
        }
        CHECK(seen.size() <= 2 * order.tiles_m * ceil_div(tile_m, tile_n));
      }
    }
  }
  CHECK(make_tile_order(4096, 4096, 1, 128, 128, Triangle::lower).count() == 32 * 33 / 2);
}

TEST_CASE("tiles that run together share most of their rows and columns") {
  const TileOrder order = make_tile_order(16384, 16384, 1, 128, 256);
  std::set<unsigned> rows;
  std::set<unsigned> cols;
  for (std::uint32_t position = 132; position < 2 * 132; ++position) {
    rows.insert(order.at(position).m);
    cols.insert(order.at(position).n);
  }
  CHECK(128 * rows.size() + 256 * cols.size() < 5000);
}

TEST_CASE("lane maps cover their tiles") {
  CHECK(covers(32 * 128, 16, 256, [](int i) { return accumulator_position(i % 32, i / 32); }));
  CHECK(covers(32, 16, 2, matrix_line_down_first));
  CHECK(covers(32, 16, 2, matrix_line_across_first));
  CHECK(covers(32, 4, 8, [](int lane) {
    return Position{simt_first_square(lane).row / kSimtSquare,
                    simt_first_square(lane).col / kSimtSquare};
  }));
}

TEST_CASE("the swizzle is TMA's: bits 4 to 6 of an address take on bits 7 to 9") {
  for (int line = 0; line < 64; ++line) {
    for (int along = 0; along < 128; ++along) {
      const int plain = along / 64 * 8192 + line * 128 + along % 64 * 2;
      REQUIRE(SwizzledLayout<2, 64>::offset(line, along) == (plain ^ (plain >> 3 & 0x70)));
    }
  }
}

TEST_CASE("swizzled and padded tiles are read and written without conflicts") {
  using Halves = SwizzledLayout<2, 64>;
  using Words = SwizzledLayout<4, 32, 4>;
  for (int vector = 0; vector < 16; ++vector) {
    CHECK(conflict_free(8, 16, [&](int lane) { return Halves::offset(8 + lane, 8 * vector); }));
    CHECK(conflict_free(8, 16, [&](int lane) { return Halves::offset(vector, 8 * lane); }));
    CHECK(conflict_free(
        32, 4, [&](int lane) { return Words::offset(4 + lane % 4, 8 * vector + lane / 4); }));
  }
  CHECK(covers(32 * 64, 1, 32 * 64, [](int i) {
    return Position{0, Words::offset(i / 64, i % 64) / 4};
  }));
  CHECK(conflict_free(8, 16, [](int lane) { return PaddedLayout<2, 32, 8>::offset(lane, 0); }));
  CHECK(conflict_free(
      32, 4, [](int lane) { return PaddedLayout<4, 128, 8>::offset(lane % 4, lane / 4); }));
  CHECK_FALSE(
      conflict_free(8, 16, [](int lane) { return PaddedLayout<2, 64, 0>::offset(lane, 0); }));
}

TEST_CASE("a SIMT warp transposes into its tile without conflicts") {
  CHECK(conflict_free(
      32, 4, [](int lane) { return 4 * SkewedLayout<128, 8>::index(lane % 2 * 4, lane / 2); }));
  CHECK(conflict_free(
      32, 4, [](int lane) { return 4 * SkewedLayout<64, 16>::index(lane % 4 * 4, lane / 4); }));
}

TEST_CASE("a wgmma descriptor has the fields of the PTX manual") {
  CHECK(wgmma_descriptor(0x2400, 8192) == 0x4000'0040'0200'0240U);
}

}  // namespace
}  // namespace fastgemm
