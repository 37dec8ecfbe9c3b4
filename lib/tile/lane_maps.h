// Which lane holds, or points at, which element. This is data, kept apart from the instructions so
// that the CPU can test it.
#pragma once

#include <cstdint>

namespace fastgemm {

inline constexpr int kWarpSize = 32;

struct Position {
  int row;
  int col;
};

// Accumulator `index` of a lane, in a strip of 16 rows. mma.sync and wgmma agree on this.
constexpr Position accumulator_position(int lane, int index) {
  return {lane / 4 + index / 2 % 2 * 8, index / 4 * 8 + lane % 4 * 2 + index % 2};
}

// ldmatrix and stmatrix move four matrices of 8 lines by one vector, which form a 2 x 2 block.
// Each lane supplies one line's address: `row` counts lines and `col` vectors.
constexpr Position matrix_line_down_first(int lane) { return {lane % 16, lane / 16}; }

constexpr Position matrix_line_across_first(int lane) {
  return {lane % 8 + lane / 16 * 8, lane / 8 % 2};
}

// A SIMT warp is 4 x 8 lanes, and each lane owns 4 x 4 squares that repeat every 16 x 32 elements.
inline constexpr int kSimtSquare = 4;
inline constexpr Position kSimtRepeat{16, 32};

constexpr Position simt_first_square(int lane) {
  return {(lane / 16 * 2 + lane % 2) * kSimtSquare, lane % 16 / 2 * kSimtSquare};
}

// wgmma's description of an operand in shared memory, with the 128-byte swizzle. `block_bytes`
// separates the 64-row blocks of an MN-major operand.
constexpr std::uint64_t wgmma_descriptor(std::uint32_t address, std::uint32_t block_bytes) {
  constexpr std::uint64_t kEightLinesBytes = 1024;
  constexpr std::uint64_t kSwizzle128 = std::uint64_t{1} << 62;
  return (address & 0x3ffffU) >> 4 | std::uint64_t{block_bytes >> 4} << 16 |
         (kEightLinesBytes >> 4) << 32 | kSwizzle128;
}

// The address is in the low word, and never carries out of it.
constexpr std::uint64_t moved_descriptor(std::uint64_t descriptor, int bytes) {
  const std::uint32_t low =
      static_cast<std::uint32_t>(descriptor) + static_cast<std::uint32_t>(bytes >> 4);
  return descriptor >> 32 << 32 | low;
}

}  // namespace fastgemm
