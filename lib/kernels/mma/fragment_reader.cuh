// Reads mma.sync's operands from a swizzled tile: 16 rows by 32 bytes of k at a time, as four
// registers that each hold 8 rows by 16 bytes.
#pragma once

#include "core/problem.h"
#include "kernels/common/basics.cuh"
#include "kernels/ptx/mma.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {

// The instruction wants A's registers by rows first, and B's by k first.
enum class Side : std::uint8_t { a, b };

template <class T, Side kSide, Major kMajor, int kRows, int kDepth>
struct FragmentReader {
  static constexpr int kChunk = kChunkBytes / sizeof(T);
  // ldmatrix can transpose only 16-bit values.
  static constexpr bool kByWords = kMajor == Major::mn && sizeof(T) == 4;
  static constexpr int kBytes = kRows * kDepth * sizeof(T);
  using Layout = SwizzledLayout<sizeof(T), kMajor == Major::k ? kRows : kDepth, kByWords ? 4 : 8>;

  static FASTGEMM_DEVICE void read(std::uint32_t (&to)[4], const std::byte* tile, int row, int l) {
    const int lane = lane_index();
    if constexpr (kByWords) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int lower_rows = kSide == Side::a ? i % 2 : i / 2;
        const int later_k = kSide == Side::a ? i / 2 : i % 2;
        to[i] = memory_as<std::uint32_t>(tile + Layout::offset(l + later_k * kChunk + lane % 4,
                                                               row + lower_rows * 8 + lane / 4));
      }
    } else {
      const Position mine = (kSide == Side::a) == (kMajor == Major::k)
                                ? matrix_line_down_first(lane)
                                : matrix_line_across_first(lane);
      const int offset = kMajor == Major::k ? Layout::offset(row + mine.row, l + mine.col * kChunk)
                                            : Layout::offset(l + mine.row, row + mine.col * kChunk);
      ptx::load_matrices<kMajor == Major::mn>(to, tile + offset);
    }
  }
};

}  // namespace fastgemm
