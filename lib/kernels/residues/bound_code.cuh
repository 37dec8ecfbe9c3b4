// A lower bound on a sum below 2^31, in one byte: five bits of exponent and three of fraction.
#pragma once

#include <bit>

#include "kernels/ptx/thread.cuh"

namespace fastgemm::residues {

inline constexpr int kDroppedBits = 20;   // of a float's 23
inline constexpr float kOne = 0x1p-126F;  // the float with the lowest exponent field stands for 1

// Rounds down, but for the conversion to float, which the guard's margin covers.
FASTGEMM_DEVICE std::uint32_t encode_bound(std::uint32_t sum) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(sum) * kOne) >> kDroppedBits;
}

FASTGEMM_DEVICE float decode_bound(std::uint32_t code) {
  return std::bit_cast<float>(code << kDroppedBits) * (1 / kOne);
}

}  // namespace fastgemm::residues
