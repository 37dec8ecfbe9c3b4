// What the two kernels that multiply planes have in common: which tile a block takes, and how its
// sums come from and go to C's plane.
#pragma once

#include "kernels/residues/bound_code.cuh"
#include "kernels/residues/values.cuh"
#include "tile/tile_order.h"

namespace fastgemm::residues {

inline constexpr int kStepDepth = 32;  // of k, for one instruction
// A strip is 16 x 64 sums, of which each lane holds 16 from each of two rows.
inline constexpr int kStripRows = 16;
inline constexpr int kStripCols = 64;
inline constexpr int kSumsPerStrip = kStripRows * kStripCols / kWarpSize;

// `tile_rows` rows of one plane of C, and two squares across.
inline TileOrder order_of_tiles(const ProductArgs& args, int tile_rows) {
  return make_tile_order(std::int64_t{args.a.height} * kSquareSide,
                         std::int64_t{args.b.height} * kSquareSide,
                         std::int64_t{args.part.batch} * args.c.count, tile_rows, kRowMultiple,
                         args.part.is_on_diagonal() ? args.part.triangle : Triangle::none);
}

struct ProductTile {
  int batch;
  int plane;
  int down;  // its first square
  int across;
  bool is_needed;

  FASTGEMM_DEVICE ProductTile(const ProductArgs& args, TileIndex index, int tile_rows)
      : batch(static_cast<int>(index.layer) / args.c.count),
        plane(static_cast<int>(index.layer) % args.c.count),
        down(static_cast<int>(index.m) * (tile_rows / kSquareSide)),
        across(static_cast<int>(index.n) * 2),
        is_needed(!args.part.is_refused(batch) &&
                  args.part.sets_any(down * kSquareSide, across * kSquareSide, tile_rows,
                                     kRowMultiple)) {}
};

// The tile's bytes in C's plane. A warp names a strip by its first slots of A and of B.
class TileBytes {
 public:
  TileBytes() = default;
  FASTGEMM_DEVICE TileBytes(const ProductArgs& args, const ProductTile& tile)
      : offset_(args.c.offset(tile.batch, tile.down, tile.across) + tile.plane * kSquareBytes),
        modulus_(args.part.parts() == 1 ? tile.plane : tile.plane / 2) {}

  FASTGEMM_DEVICE void load_strip(const ProductArgs& args, std::uint32_t* sums, int row,
                                  int col) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Words bytes = *reinterpret_cast<const Words*>(address(args, row + 8 * half, col));
#pragma unroll
      for (int i = 0; i < 16; ++i) sums[sum_index(half, i)] = ptx::byte_of(bytes.at[i / 4], i % 4);
    }
  }

  FASTGEMM_DEVICE void store_strip(const ProductArgs& args, const std::uint32_t* sums, int row,
                                   int col) const {
    const auto store_as = [&](auto byte_of) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        store_bytes(address(args, row + 8 * half, col),
                    [&](int i) { return byte_of(sums[sum_index(half, i)]); });
      }
    };
    if (args.result == Result::bounds) return store_as([](auto sum) { return encode_bound(sum); });
    const Modulus& modulus = args.moduli[modulus_];
    store_as([&](std::uint32_t sum) {
      return ptx::remainder(ptx::dot_bytes(sum, modulus.powers[0][0], 0), modulus.value,
                            modulus.reciprocal);
    });
  }

 private:
  struct alignas(16) Words {
    std::uint32_t at[4];
  };

  // The accumulator that goes to byte i of the upper or the lower row.
  static constexpr int sum_index(int half, int i) { return i / 2 * 4 + half * 2 + i % 2; }

  FASTGEMM_DEVICE std::uint8_t* address(const ProductArgs& args, int row, int col) const {
    return args.c.data + offset_ + col / kSquareSide * args.c.count * kSquareBytes +
           row_in_slot(row + this_lane() / 4) * kSquareSide + col % kSquareSide +
           this_lane() % 4 * 16;
  }

  std::int64_t offset_;
  int modulus_;
};

}  // namespace fastgemm::residues
