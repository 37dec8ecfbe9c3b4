// Stands in for lib/kernels/ptx/mma.cuh, with the lane layouts of the PTX manual.
#pragma once

#include <cstring>

#include "core/element.h"
#include "emulated/tensor_core.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

template <bool kTransposed>
void load_matrices(std::uint32_t (&to)[4], const void* line) {
  const emulation::Offer* const lanes = emulation::exchange({{}, line});
  const unsigned row = threadIdx.x % 32 / 4;
  const unsigned col = threadIdx.x % 4 * 2;
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    const auto element = [&](unsigned i, unsigned j) -> std::uint32_t {
      return static_cast<const std::uint16_t*>(
          lanes[8 * matrix + (kTransposed ? j : i)].pointer)[kTransposed ? i : j];
    };
    to[matrix] = element(row, col) | element(row, col + 1) << 16;
  }
}

template <class T>
void mma(float* sum, const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  constexpr unsigned kPerWord = 4 / sizeof(T);
  constexpr unsigned kDepth = 8 * kPerWord;
  const emulation::Offer* const lanes =
      emulation::exchange({{a[0], a[1], a[2], a[3], b0, b1}, nullptr});
  // A row lies in four neighbouring lanes, its first half of k in one word and its second in
  // another.
  const auto gather = [&](float(&row)[kDepth], unsigned group, unsigned first_word,
                          unsigned second_word) {
    for (unsigned i = 0; i < 8; ++i) {
      std::uint32_t word = lanes[4 * group + i % 4].words[i < 4 ? first_word : second_word];
      if (kPerWord == 1) word &= ~0x1fffU;  // TF32 ignores these bits
      T values[kPerWord];
      std::memcpy(values, &word, sizeof word);
      for (unsigned j = 0; j < kPerWord; ++j) row[i * kPerWord + j] = widen(values[j]);
    }
  };
  float rows[2][kDepth];
  float cols[2][kDepth];
  for (unsigned i = 0; i < 2; ++i) {
    gather(rows[i], threadIdx.x % 32 / 4, i, i + 2);
    gather(cols[i], threadIdx.x % 4 * 2 + i, 4, 5);
  }
  for (unsigned i = 0; i < 4; ++i)
    sum[i] = emulation::tensor_core_sum<kDepth>(sum[i], rows[i / 2], cols[i % 2]);
}

inline void mma(double* sum, const double (&a)[2], double b) {
  using Three = std::array<double, 3>;
  emulation::Offer mine{};
  std::memcpy(mine.words, Three{a[0], a[1], b}.data(), sizeof mine.words);
  const emulation::Offer* const lanes = emulation::exchange(mine);
  const auto held_by = [&](unsigned lane) { return std::bit_cast<Three>(lanes[lane].words); };
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned col = threadIdx.x % 4 * 2 + i % 2;
    for (unsigned l = 0; l < 4; ++l)
      sum[i] =
          std::fma(held_by(threadIdx.x % 32 / 4 * 4 + l)[i / 2], held_by(4 * col + l)[2], sum[i]);
  }
}

}  // namespace fastgemm::ptx
