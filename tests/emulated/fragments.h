// Where the PTX manual puts the operands of mma.sync and wgmma in a warp's registers. It is written
// apart from the library's own lane maps, so that it checks them.
#pragma once

#include <cstring>
#include <type_traits>

#include "core/element.h"
#include "emulated/tensor_core.h"

namespace fastgemm::emulation {

// Floats are TF32.
template <class T>
constexpr TensorType tensor_type_of() {
  if (std::is_same_v<T, Half>) return TensorType::f16;
  if (std::is_same_v<T, BFloat16>) return TensorType::bf16;
  if (std::is_same_v<T, float>) return TensorType::tf32;
  return std::is_signed_v<T> ? TensorType::s8 : TensorType::u8;
}

// Four neighbouring lanes hold a row: each has one word of its first half and one of its second.
inline void put_words(TensorRow& row, std::size_t lane, std::uint32_t first, std::uint32_t second) {
  std::memcpy(&row[lane % 4 * 4], &first, sizeof first);
  std::memcpy(&row[lane % 4 * 4 + 16], &second, sizeof second);
}

inline void put_fragment_of_a(TensorRows<kTensorRows>& a, std::size_t lane,
                              const std::uint32_t* words) {
  put_words(a[lane / 4], lane, words[0], words[2]);
  put_words(a[lane / 4 + 8], lane, words[1], words[3]);
}

// Where multiply_add keeps a lane's sum number `index`.
constexpr std::size_t place_of_sum(std::size_t lane, std::size_t index) {
  return (index / 4 * 8 + lane % 4 * 2 + index % 2) * kTensorRows + lane / 4 + index % 4 / 2 * 8;
}

}  // namespace fastgemm::emulation
