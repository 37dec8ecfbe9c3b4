// Stands in for lib/kernels/ptx/integer.cuh.
#pragma once

#include <cstdlib>
#include <cstring>

#include "emulated/warp_matrices.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

inline std::uint32_t byte_of(std::uint32_t word, int index) { return word >> index * 8 & 255; }

inline std::uint32_t dot_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
}

inline std::uint32_t pack_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                std::uint32_t d) {
  return (a & 255) | (b & 255) << 8 | (c & 255) << 16 | d << 24;
}

// The GPU's steps, but without subnormal numbers, which are slow on a CPU.
inline std::uint32_t remainder(std::uint32_t number, float divisor, float reciprocal) {
  if (number >= 1U << 23) std::abort();
  const auto quotient = static_cast<std::uint32_t>(number * double{reciprocal});
  return number - quotient * static_cast<std::uint32_t>(divisor);
}

inline std::int64_t nearest_integer(double value) { return std::llrint(value); }

inline float multiply_unfused(float a, float b) {
  const volatile float product = a * b;
  return product;
}

inline void store_streaming(void* to, const std::uint32_t (&words)[4]) {
  if (reinterpret_cast<std::uintptr_t>(to) % 16 != 0) std::abort();
  std::memcpy(to, words, sizeof words);
}

inline void mma_bytes(std::uint32_t* sum, const std::uint32_t (&a)[4], std::uint32_t b0,
                      std::uint32_t b1) {
  emulation::mma(sum, emulation::TensorType::u8, a, emulation::TensorType::u8, b0, b1);
}

}  // namespace fastgemm::ptx
