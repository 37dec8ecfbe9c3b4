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
  static constexpr int kVector = kVectorBytes / sizeof(T);
  // ldmatrix can transpose only 16-bit values.
  static constexpr bool kByWords = kMajor == Major::mn && sizeof(T) == 4;
  // Where two rows of a fragment sit in neighbouring registers, as A's do, one read can bring both.
  static constexpr bool kByPairs = kByWords && kSide == Side::a;
  static constexpr int kBytes = kRows * kDepth * sizeof(T);
  using Layout = SwizzledLayout<sizeof(T), kMajor == Major::k ? kRows : kDepth, kByWords ? 4 : 8>;

  // For a warp whose rows start at `first_row`.
  explicit FASTGEMM_DEVICE FragmentReader(int first_row) {
    const int lane = lane_index();
    const Position mine = (kSide == Side::a) == (kMajor == Major::k)
                              ? matrix_line_down_first(lane)
                              : matrix_line_across_first(lane);
    if constexpr (kByWords) {
      start_ = Layout::offset(lane % 4, first_row + lane / 4 * (kByPairs ? 2 : 1));
    } else if constexpr (kMajor == Major::k) {
      start_ = Layout::offset(first_row + mine.row, mine.col * kVector);
    } else {
      start_ = Layout::offset(mine.row, first_row + mine.col * kVector);
    }
  }

  FASTGEMM_DEVICE void read(std::uint32_t (&to)[4], const std::byte* tile, int row, int l) const {
    if constexpr (kByWords) {
#pragma unroll
      for (int later = 0; later < 2; ++later) {
        const auto at = [&](int rows) {
          return tile + Layout::moved(start_, l + later * kVector, row + rows);
        };
        if constexpr (kByPairs) {
          const auto pair = memory_as<Run<std::uint32_t, 2>>(at(0));
          to[2 * later] = pair.at[0];
          to[2 * later + 1] = pair.at[1];
        } else {
          to[later] = memory_as<std::uint32_t>(at(0));
          to[later + 2] = memory_as<std::uint32_t>(at(8));
        }
      }
    } else {
      const int offset =
          kMajor == Major::k ? Layout::moved(start_, row, l) : Layout::moved(start_, l, row);
      ptx::load_matrices<kMajor == Major::mn>(to, tile + offset);
    }
  }

  // Which of 16 rows the instruction takes for its row `row`: a pair stands for rows 8 apart.
  static constexpr int true_row(int row) { return kByPairs ? row % 8 * 2 + row / 8 : row; }

 private:
  int start_;
};

}  // namespace fastgemm
