// Lets one piece of code handle doubles and complex doubles, as one or two parts.
#pragma once

#include <bit>
#include <type_traits>

#include "kernels/ptx/integer.cuh"
#include "kernels/residues/passes.h"
#include "tile/lane_maps.h"

namespace fastgemm::residues {

FASTGEMM_DEVICE int this_thread() { return static_cast<int>(threadIdx.x); }
FASTGEMM_DEVICE int this_lane() { return this_thread() % kWarpSize; }
FASTGEMM_DEVICE int this_warp() { return this_thread() / kWarpSize; }

template <int kParts>
using Value = std::conditional_t<kParts == 1, double, Complex<double>>;

// For an exponent of a normal double.
FASTGEMM_DEVICE double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// Stores the lowest bytes of byte_of(0) to byte_of(15).
template <class ByteOf>
FASTGEMM_DEVICE void store_bytes(std::uint8_t* to, ByteOf byte_of) {
  std::uint32_t words[4];
#pragma unroll
  for (int i = 0; i < 16; i += 4)
    words[i / 4] = ptx::pack_bytes(byte_of(i), byte_of(i + 1), byte_of(i + 2), byte_of(i + 3));
  ptx::store_streaming(to, words);
}

// One row of A or B, in either layout. Past its end, and past the last row, it reads zeros.
template <int kParts>
class RowReader {
 public:
  FASTGEMM_DEVICE RowReader(const Side& side, int batch, int row, int k)
      : first_(start_of<const Value<kParts>>(side.operand, batch) +
               side.operand.offset(0, std::int64_t{side.first_row} + row, 0)),
        step_(side.operand.offset(0, 0, 1)),
        length_(row < side.rows ? k : 0) {}

  FASTGEMM_DEVICE void read(double (&parts)[kParts], std::uint32_t l) const {
    const Value<kParts> value = l < length_ ? first_[l * step_] : Value<kParts>{};
    if constexpr (kParts == 1) {
      parts[0] = value;
    } else {
      parts[0] = value.re;
      parts[1] = value.im;
    }
  }

 private:
  const Value<kParts>* first_;
  std::int64_t step_;
  std::uint32_t length_;
};

// Past the last row, the last stands in.
FASTGEMM_DEVICE const RowSummary& summary_of(const Side& side, int batch, int row) {
  return side.summaries[batch * side.summary_stride + least(row, side.rows - 1)];
}

// An element of a part of C.
struct Location {
  int batch;
  int row;
  int col;
};

// Where one of the part's tiles of kMarkedRows x kMarkedCols starts.
FASTGEMM_DEVICE Location tile_at(const Part& part, unsigned index) {
  const auto across = static_cast<unsigned>(part.tiles_across());
  const auto down = static_cast<unsigned>(part.tiles_down());
  const unsigned band = index / across;
  const unsigned batch = part.batch == 1 ? 0 : band / down;
  return {static_cast<int>(batch), static_cast<int>(band - batch * down) * kMarkedRows,
          static_cast<int>(index - band * across) * kMarkedCols};
}

}  // namespace fastgemm::residues
