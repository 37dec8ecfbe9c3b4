// `mixed` data: a seed draws a recipe for each factor, made of a base kind of value and one or two
// kinds of special row. Values are finite, |A||B| is finite, and no row spans more than 2^150.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "tools/bench/patterns.h"

namespace fastgemm::bench {

enum class BaseKind : std::uint8_t { normal, uniform, positive, rectified, lognormal, count };

enum class RowKind : std::uint8_t {
  // These replace the base values.
  one_hot,
  softmax,
  gaussian_kernel,
  adjacency,
  // These scale the values. A row is scaled only once, and along k only if it holds base values,
  // which keeps its span and its products in range.
  opposed,
  fading,
  outliers,
  scaled,
  // These clear values.
  sparse,
  triangular,
  zero,
  count
};

struct SpecialRows {
  RowKind kind;
  double strength;     // see strength_of()
  std::int64_t count;  // of rows; 0 if the recipe has no second kind
  std::int64_t block;  // they come in runs of this many
  std::int64_t shift;

  constexpr bool include(std::int64_t row, std::int64_t rows) const {
    // A prime above any count of rows, so that the product permutes the runs.
    constexpr std::int64_t kPrime = 2654435761;
    const std::int64_t runs = (rows + block - 1) / block;
    const std::int64_t run = (row / block * kPrime + shift) % runs;
    return count == rows || run * block + row % block < count;
  }
};

struct Recipe {
  BaseKind base;
  std::array<SpecialRows, 2> specials;
};

// Spreads `u`, from 0 to 1, over the range of a kind's one parameter.
FASTGEMM_HOST_DEVICE inline double strength_of(RowKind kind, double u) {
  switch (kind) {
    case RowKind::softmax:          // the logits' standard deviation
    case RowKind::gaussian_kernel:  // the side of the cube, in bandwidths
      return exp2(5 * u);
    case RowKind::adjacency:  // nonzeros in a row
    case RowKind::sparse:
      return exp2(9 * u);
    case RowKind::opposed:  // the largest exponent
    case RowKind::fading:
      return 4 + 44 * u;
    case RowKind::outliers:
    case RowKind::scaled:
      return 4 + 36 * u;
    default:
      return 0;
  }
}

// One factor, with `rows` rows in each matrix.
struct Mixture {
  Draws draws;
  bool in_b;
  std::int64_t rows;
  std::int64_t k;

  FASTGEMM_HOST_DEVICE Recipe recipe() const {
    const auto kinds = static_cast<std::int64_t>(BaseKind::count);
    return {static_cast<BaseKind>(draws.index({in_b, -3, 0}, kinds)),
            {special_rows(0), special_rows(1)}};
  }

  // 0 unless the row is a softmax.
  FASTGEMM_HOST_DEVICE double sharpness_of(std::int64_t row) const {
    const SpecialRows content = first_between(recipe(), row, RowKind::one_hot, RowKind::adjacency);
    return content.kind == RowKind::softmax ? content.strength : 0;
  }

  // `sum` is that of the row's softmax weights.
  FASTGEMM_HOST_DEVICE float value(Place at, double sum) const {
    const Recipe drawn = recipe();
    for (const SpecialRows& special : drawn.specials) {
      if (special.include(at.row % rows, rows) && clears(special, at)) return 0;
    }
    const SpecialRows content = first_between(drawn, at.row, RowKind::one_hot, RowKind::adjacency);
    const RowKind first_scale = content.count == 0 ? RowKind::opposed : RowKind::scaled;
    const SpecialRows scale = first_between(drawn, at.row, first_scale, RowKind::scaled);
    return ldexpf(unscaled(drawn.base, content, at, sum), exponent(scale, at));
  }

  FASTGEMM_HOST_DEVICE SpecialRows special_rows(int which) const {
    const Place kind_at{in_b, -4, which};
    const Place rows_at{in_b, -5, which};
    // Scales are only opposed if both factors have them, so some seeds see to that.
    const bool both_opposed = which == 0 && draws.index({false, -6, 0}, 8) == 0;
    const auto drawn = draws.index(kind_at, static_cast<std::int64_t>(RowKind::count));
    const RowKind kind = both_opposed ? RowKind::opposed : static_cast<RowKind>(drawn);
    const double u = draws.unit(kind == RowKind::opposed ? Place{false, -6, 1} : kind_at, 1);

    // A third of the draws take all rows, and the rest are even on a log scale.
    const double share = 1.5 * draws.unit(rows_at);
    std::int64_t count =
        share >= 1 ? rows : static_cast<std::int64_t>(pow(static_cast<double>(rows), share));
    if (which == 1 && draws.index(kind_at, 2, 2) == 0) count = 0;
    const bool scattered = draws.index(rows_at, 2, 1) == 0;
    const std::int64_t block = scattered ? 1 : std::int64_t{4} << draws.index(rows_at, 9, 2);
    return {kind, strength_of(kind, u), count, block, draws.index(rows_at, rows, 3)};
  }

  // The first of the row's kinds in this range, or one with no rows.
  FASTGEMM_HOST_DEVICE SpecialRows first_between(const Recipe& drawn, std::int64_t row,
                                                 RowKind first, RowKind last) const {
    for (const SpecialRows& special : drawn.specials) {
      if (special.kind >= first && special.kind <= last && special.include(row % rows, rows)) {
        return special;
      }
    }
    return {RowKind::count, 0, 0, 1, 0};
  }

  FASTGEMM_HOST_DEVICE bool clears(const SpecialRows& special, Place at) const {
    if (special.kind == RowKind::sparse) return !has_edge(draws, at, k, special.strength);
    if (special.kind != RowKind::triangular) return special.kind == RowKind::zero;
    return in_b ? at.l < at.row % rows : at.l > at.row % rows;
  }

  FASTGEMM_HOST_DEVICE float unscaled(BaseKind base, const SpecialRows& content, Place at,
                                      double sum) const {
    switch (content.kind) {
      case RowKind::one_hot:
        return one_hot(draws, at, k);
      case RowKind::softmax:
        return static_cast<float>(softmax_weight(draws, at, content.strength) / sum);
      case RowKind::gaussian_kernel:
        return gaussian_kernel(draws, at, rows, content.strength);
      case RowKind::adjacency:
        return has_edge(draws, at, k, content.strength) ? 1 : 0;
      default:
        return base_value(base, at);
    }
  }

  FASTGEMM_HOST_DEVICE float base_value(BaseKind base, Place at) const {
    if (base == BaseKind::uniform) return static_cast<float>(2 * draws.unit(at) - 1);
    if (base == BaseKind::positive) return static_cast<float>(draws.unit(at));
    const float normal = draws.gaussian(at);
    if (base == BaseKind::lognormal) {
      return fminf(expf(2 * normal), 1024) * (draws.index(at, 2, 3) == 0 ? 1.0F : -1.0F);
    }
    return base == BaseKind::rectified ? fmaxf(normal, 0) : normal;
  }

  FASTGEMM_HOST_DEVICE int exponent(const SpecialRows& scale, Place at) const {
    const auto largest = static_cast<int>(lround(scale.strength));
    switch (scale.kind) {
      case RowKind::opposed:
        return draws.integer(at.whole_column(), largest) * (in_b ? -1 : 1);
      case RowKind::fading:
        return -static_cast<int>(draws.index({in_b, -1, at.l}, largest + 1, 2));
      case RowKind::outliers:
        return draws.index({in_b, -1, at.l}, 100, 3) == 0 ? largest : 0;
      case RowKind::scaled:
        return draws.integer(at.whole_row(), largest);
      default:
        return 0;
    }
  }
};

// For example "normal, 12 softmax(3.5) in runs of 4, all sparse(40)".
std::string describe(const Mixture& mixture);

}  // namespace fastgemm::bench
