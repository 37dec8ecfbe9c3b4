// Splits FP32 values into three BF16 pieces whose sum is the value, exactly.
#pragma once

#include <cfloat>

#include "kernels/args.h"
#include "kernels/common/magnitudes.cuh"

namespace fastgemm::bf16x6 {

enum Piece : std::uint8_t { kHigh, kMiddle, kLow, kPieces };

struct Product {
  Piece a;
  Piece b;
};

// Small terms first, since tensor cores truncate each term to the largest so far. A tile that has
// swapped its operands swaps the pieces too, so that its sums round the same.
inline constexpr int kProducts = 6;
constexpr Product product_at(int index, bool swapped = false) {
  constexpr Product kOrder[kProducts] = {{kLow, kHigh},    {kHigh, kLow},    {kMiddle, kMiddle},
                                         {kMiddle, kHigh}, {kHigh, kMiddle}, {kHigh, kHigh}};
  return swapped ? Product{kOrder[index].b, kOrder[index].a} : kOrder[index];
}

// Products of smaller values cannot overflow, however many are summed.
inline constexpr int kLargeExponent = 48;
inline constexpr float kLeastLarge = 0x1p48F;

// Two neighbours in a row, as the tensor cores will read them.
struct PairPieces {
  std::uint32_t at[kPieces];
};

template <bool kMayBeInfinite>
FASTGEMM_DEVICE PairPieces split_pair(float first, float second, float scale) {
  PairPieces pieces;
  float rest[2] = {first * scale, second * scale};
#pragma unroll
  for (std::uint32_t& pair : pieces.at) {
    pair = ptx::pack_pair<BFloat16>(rest[0], rest[1]);
    rest[0] -= __uint_as_float(pair << 16);
    rest[1] -= __uint_as_float(pair & 0xffff0000U);
  }
  // An Inf must meet each value of the other operand once, and never a piece of it that is zero or
  // of the other sign. So it moves to the low piece, which meets only high ones. Its own high piece
  // becomes 1 with its sign, in case it meets another Inf.
  if constexpr (kMayBeInfinite) {
    constexpr std::uint32_t kTopExponentBits = 0x40004000U;
    const std::uint32_t infinite =
        (fabsf(first) > FLT_MAX ? 0x0000ffffU : 0) | (fabsf(second) > FLT_MAX ? 0xffff0000U : 0);
    pieces.at[kLow] = (pieces.at[kLow] & ~infinite) | (pieces.at[kHigh] & infinite);
    pieces.at[kMiddle] &= ~infinite;
    pieces.at[kHigh] ^= kTopExponentBits & infinite;
  }
  return pieces;
}

}  // namespace fastgemm::bf16x6
