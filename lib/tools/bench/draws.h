// Random numbers that depend only on a seed and a place, so the CPU and the GPU can each make any
// of them, in any order.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace fastgemm::bench {

// Element `l` of row `row` of A, or of column `row` of B. Rows count on through a batch.
struct Place {
  bool in_b;
  std::int64_t row;
  std::int64_t l;

  // For what is drawn once for a row, or once for an `l` that A and B share.
  constexpr Place whole_row() const { return {in_b, row, -1}; }
  constexpr Place whole_column() const { return {false, -1, l}; }
};

// Each place has four independent draws, numbered 0 to 3. gaussian() takes 0 and 2.
struct Draws {
  std::uint64_t seed;

  // SplitMix64's finaliser.
  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
  }

  constexpr std::uint64_t bits(Place at, std::uint64_t draw = 0) const {
    const std::uint64_t line =
        mix(mix(8 * seed + 2 * draw + (at.in_b ? 2 : 1)) + static_cast<std::uint64_t>(at.row));
    return mix(line + static_cast<std::uint64_t>(at.l) * 0x9e3779b97f4a7c15U);
  }

  // From 0 to `count` - 1.
  constexpr std::int64_t index(Place at, std::int64_t count, std::uint64_t draw = 0) const {
    return static_cast<std::int64_t>(bits(at, draw) % static_cast<std::uint64_t>(count));
  }

  // From -`largest` to `largest`.
  constexpr int integer(Place at, int largest, std::uint64_t draw = 1) const {
    return static_cast<int>(index(at, 2 * largest + 1, draw)) - largest;
  }

  constexpr double unit(Place at, std::uint64_t draw = 0) const {
    return (static_cast<double>(bits(at, draw) >> 12) + 0.5) * 0x1p-52;
  }

  FASTGEMM_HOST_DEVICE float gaussian(Place at) const {
    return static_cast<float>(sqrt(-2 * log(unit(at))) * cos(6.283185307179586 * unit(at, 2)));
  }
};

}  // namespace fastgemm::bench
