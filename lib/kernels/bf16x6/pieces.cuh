// Splits FP32 values into three BF16 pieces whose sum is the value, exactly.
#pragma once

#include <cfloat>

#include "kernels/bf16x6/ring.cuh"
#include "kernels/common/magnitudes.cuh"

namespace fastgemm::bf16x6 {

// Eight values fill one chunk of each piece.
inline constexpr int kChunkValues = kChunkBytes / sizeof(BFloat16);
using Chunk = Run<std::uint32_t, kChunkValues / 2>;

// Products of smaller values cannot overflow, however many are summed.
inline constexpr float kLeastLarge = 0x1p48F;

// Rounds two values to a piece, and leaves in them what is left over.
FASTGEMM_DEVICE std::uint32_t take_piece(float& first, float& second) {
  const std::uint32_t pair = ptx::pack_pair<BFloat16>(first, second);
  first -= __uint_as_float(pair << 16);
  second -= __uint_as_float(pair & 0xffff0000U);
  return pair;
}

FASTGEMM_DEVICE void split_chunk(const float (&values)[kChunkValues], float scale,
                                 Chunk (&pieces)[kPieces]) {
#pragma unroll
  for (int i = 0; i < kChunkValues / 2; ++i) {
    float first = values[2 * i] * scale;
    float second = values[2 * i + 1] * scale;
#pragma unroll
    for (Chunk& piece : pieces) piece.at[i] = take_piece(first, second);
  }
}

// An Inf must meet each value of the other operand once, and never a piece of it that is zero or
// of the other sign. So it moves to the low piece, which meets only high ones. Its own high piece
// keeps its sign, in case it meets another Inf.
FASTGEMM_DEVICE void mend_infinities(const float (&values)[kChunkValues],
                                     Chunk (&pieces)[kPieces]) {
#pragma unroll
  for (int i = 0; i < kChunkValues; i += 2) {
    const std::uint32_t infinite = (fabsf(values[i]) > FLT_MAX ? 0x0000ffffU : 0) |
                                   (fabsf(values[i + 1]) > FLT_MAX ? 0xffff0000U : 0);
    const auto set = [&](Piece piece, std::uint32_t pair) {
      pieces[piece].at[i / 2] = (pieces[piece].at[i / 2] & ~infinite) | (pair & infinite);
    };
    constexpr std::uint32_t kInfinityToOne = 0x40004000U;  // the top bit of each exponent
    const std::uint32_t infinities = pieces[kHigh].at[i / 2];
    set(kHigh, infinities ^ kInfinityToOne);
    set(kMiddle, 0);
    set(kLow, infinities);
  }
}

}  // namespace fastgemm::bf16x6
