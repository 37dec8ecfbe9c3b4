// Stands in for lib/kernels/ptx/convert.cuh.
#pragma once

#include <type_traits>

#include "core/element.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

template <class T>
float to_float(T value) {
  return widen(value);
}

template <class T>
T from_float(float value) {
  return narrow<T>(value);
}

template <class T>
std::uint32_t pack_pair(float first, float second) {
  return narrow<T>(first).bits | static_cast<std::uint32_t>(narrow<T>(second).bits) << 16;
}

inline std::uint32_t greater_bf16_magnitudes(std::uint32_t peaks, std::uint32_t pair) {
  const auto greater = [&](int shift) {
    return std::fmax(widen(BFloat16{static_cast<std::uint16_t>(peaks >> shift)}),
                     std::abs(widen(BFloat16{static_cast<std::uint16_t>(pair >> shift)})));
  };
  return pack_pair<BFloat16>(greater(0), greater(16));
}

inline float max_or_nan(float first, float second) {
  return std::isunordered(first, second) ? NAN : std::max(first, second);
}

inline std::uint32_t round_to_tf32(std::uint32_t bits) {
  return std::isnan(std::bit_cast<float>(bits)) ? 0x7fffe000U
                                                : shift_right_to_nearest_even(bits, 13) << 13;
}

}  // namespace fastgemm::ptx
