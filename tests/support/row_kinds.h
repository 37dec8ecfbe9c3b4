// Matrices that repeat a few rows, each of which takes its own way through the kernels.
#pragma once

#include <cmath>
#include <cstdint>

#include "support/product.h"

namespace fastgemm::testing {

enum class RowKind : std::uint8_t {
  normal,
  few_bits,   // whose sums may be exact
  half_zero,  // uneven
  after_relu,
  slightly_lossy,  // so that the guard looks at single elements
  opposed,         // left to the repair, beside another such
  spiky,
  huge,         // its scaled BF16 pieces overflow
  overflowing,  // so do its results
  largest,      // too large even to lower
  tiny,
  infinite,
  stencil,
  zero,
  late_start,  // its first values that are not zero have few bits
  nearly_orthogonal,
};
inline constexpr int kRowKinds = static_cast<int>(RowKind::nearly_orthogonal) + 1;

// Each row is of any kind, except that the first `alike` of every 1000 are all opposed.
inline RowKind kind_of(bool in_b, std::int64_t row, std::int64_t alike) {
  if (row % 1000 < alike) return RowKind::opposed;
  // Runs of one kind let whole warps take the shortcuts that mixed ones cannot.
  const std::int64_t run = row % 256 < 128 ? row : row / 32;
  return static_cast<RowKind>(bench::Draws{2}.index({in_b, run, 0}, kRowKinds));
}

inline float value_of(RowKind kind, bool in_b, std::int64_t l, std::int64_t k) {
  const bench::Draws draws{7};
  const Place at{in_b, static_cast<std::int64_t>(kind), l};
  const float normal = draws.gaussian(at);
  switch (kind) {
    case RowKind::normal:
      return normal;
    case RowKind::few_bits:
      return static_cast<float>(draws.integer(at, 3000));
    case RowKind::half_zero:
      return l < k / 2 ? 0 : normal;
    case RowKind::after_relu:
      return std::fmax(normal, 0.0F);
    case RowKind::slightly_lossy:
      return l == 3 ? 0x1p12F : std::ldexp(normal, l == 40 || l == 41 ? -16 : 0);
    case RowKind::opposed:
      return std::ldexp(normal, (l % 2 == 0) == in_b ? -35 : 0);
    case RowKind::spiky:
      return std::ldexp(normal, l == (in_b ? 9 : 20) ? 0 : -50);
    case RowKind::huge:
      return std::ldexp(normal, 50);
    case RowKind::overflowing:
      return l % 16 == 2 ? std::ldexp(normal, 66) : normal;
    case RowKind::largest:
      return l == 5 ? 0x1p126F : normal;
    case RowKind::tiny:
      return std::ldexp(normal, in_b ? -58 : -75);
    case RowKind::infinite:
      return l == 17 ? INFINITY : normal;
    case RowKind::stencil:
      return l == 31 || l == 33 ? 1.0F : (l == 32 ? -2.0F : 0.0F);
    case RowKind::zero:
      return 0;
    case RowKind::late_start:
      return l < k / 2 ? 0 : (l % 8 == 0 && l < k / 2 + 64 ? std::round(4 * normal) : normal);
    case RowKind::nearly_orthogonal:
      return draws.gaussian({false, -1, l / 2}) * (in_b && l % 2 == 1 ? -1 + 0x1p-18F : 1);
  }
  __builtin_unreachable();
}

inline Case with_repeated_rows(Case test, std::int64_t alike = 0) {
  test.values = [alike, k = test.k](Place at) {
    return value_of(kind_of(at.in_b, at.row, alike), at.in_b, at.l, k);
  };
  return test;
}

// Any two NaNs count as the same.
inline bool have_same_bits(float x, float y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

}  // namespace fastgemm::testing
