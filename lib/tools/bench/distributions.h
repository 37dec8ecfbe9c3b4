// Seeded data for the benchmark and the tests. A value depends only on its place, so the CPU and
// the GPU can each make any of it.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "core/element.h"
#include "tools/bench/dataset.h"
#include "tools/bench/draws.h"
#include "tools/bench/mixture.h"
#include "tools/bench/patterns.h"

namespace fastgemm::bench {

// Some factors are weights divided by the sum of their row, or of their column: one `l` of a
// matrix.
enum class Normalised : std::uint8_t { no, by_row, by_column };

struct Generator {
  Data data;
  std::int64_t k;
  std::uint64_t seed;
  std::int64_t m = k;  // rows of one A of the batch
  std::int64_t n = k;

  // For a normalised factor this sums a whole line. To make many values, use the next form.
  FASTGEMM_HOST_DEVICE float operator()(Place at) const {
    const bool needs_sum = normalised(at.in_b) != Normalised::no;
    return value(at, needs_sum ? line_sum(at.in_b, line_of(at)) : 1);
  }

  // `sums` holds line_sum() for each of count_lines().
  FASTGEMM_HOST_DEVICE float operator()(Place at, const double* sums) const {
    return value(at, normalised(at.in_b) != Normalised::no ? sums[line_of(at)] : 1);
  }

  constexpr std::int64_t rows(bool in_b) const { return in_b ? n : m; }

  constexpr Normalised normalised(bool in_b) const {
    if (data == Data::mixed) return Normalised::by_row;
    if (data == Data::random_walk) return in_b ? Normalised::by_column : Normalised::by_row;
    if (in_b) return Normalised::no;
    if (data == Data::settled_classifier) return Normalised::by_column;
    return data == Data::logit_gradient || data == Data::attention_weights ? Normalised::by_row
                                                                           : Normalised::no;
  }

  constexpr std::int64_t count_lines(bool in_b, std::int64_t batch) const {
    if (normalised(in_b) == Normalised::no) return 0;
    return batch * (normalised(in_b) == Normalised::by_row ? rows(in_b) : k);
  }

  constexpr std::int64_t line_of(Place at) const {
    return normalised(at.in_b) == Normalised::by_row ? at.row : at.row / rows(at.in_b) * k + at.l;
  }

  FASTGEMM_HOST_DEVICE double line_sum(bool in_b, std::int64_t line) const {
    double sum = 0;
    if (data == Data::mixed) {
      const double sharpness = mixture(in_b).sharpness_of(line);
      if (sharpness == 0) return 1;
      for (std::int64_t l = 0; l < k; ++l)
        sum += softmax_weight(draws(), {in_b, line, l}, sharpness);
    } else if (normalised(in_b) == Normalised::by_row) {
      for (std::int64_t l = 0; l < k; ++l) sum += weight({in_b, line, l});
    } else {
      const std::int64_t first = line / k * rows(in_b);
      for (std::int64_t i = 0; i < rows(in_b); ++i) sum += weight({in_b, first + i, line % k});
    }
    return sum;
  }

  constexpr Draws draws() const { return {seed}; }
  constexpr Mixture mixture(bool in_b) const { return {draws(), in_b, rows(in_b), k}; }
  constexpr std::uint64_t bits(Place at, std::uint64_t draw = 0) const {
    return draws().bits(at, draw);
  }
  constexpr int integer(Place at, int largest) const { return draws().integer(at, largest); }
  constexpr double unit(Place at, std::uint64_t draw = 0) const { return draws().unit(at, draw); }
  FASTGEMM_HOST_DEVICE float gaussian(Place at) const { return draws().gaussian(at); }

  FASTGEMM_HOST_DEVICE double weight(Place at) const {
    const std::int64_t row = at.row % rows(at.in_b);
    if (data == Data::logit_gradient) return softmax_weight(draws(), at, 3);
    if (data == Data::settled_classifier) return softmax_weight(draws(), at, 8);
    if (data == Data::attention_weights) return at.l <= row ? softmax_weight(draws(), at, 4) : 0;
    // A random walk. Row `l` of B is row `l` of A, so B = A where both are square.
    const Place in_a = at.in_b ? Place{false, at.row / n * m + at.l, row} : at;
    return at.l == row || has_edge(draws(), in_a, k, 4) ? 1 : 0;
  }

  FASTGEMM_HOST_DEVICE float share(Place at, double sum) const {
    return sum == 0 ? 0 : static_cast<float>(weight(at) / sum);
  }

  FASTGEMM_HOST_DEVICE float special(Place at) const {
    if (at.l != draws().index(at.whole_row(), k)) {
      return gaussian(at) / 16;  // below 1, so that products with the largest float stay finite
    }
    switch (at.row % 23) {
      case 1:
        return at.in_b ? -INFINITY : INFINITY;
      case 5:
        return NAN;
      case 7:
        return at.in_b ? 0 : FLT_MAX;
      case 11:
        return 0x1p-149F;
      default:
        return 0;
    }
  }

  FASTGEMM_HOST_DEVICE float value(Place at, double sum) const {
    switch (data) {
      case Data::normal:
        return gaussian(at);
      case Data::uniform:
        return static_cast<float>(2 * unit(at) - 1);
      case Data::positive:
        return static_cast<float>(unit(at));
      case Data::lognormal:
        return expf(2 * gaussian(at)) * (bits(at, 1) % 2 == 0 ? 1.0F : -1.0F);
      case Data::graded:
        return ldexpf(gaussian(at), integer(at.whole_row(), 40));
      case Data::opposed:
        return ldexpf(gaussian(at), integer(at.whole_column(), 40) * (at.in_b ? -1 : 1));
      case Data::outliers:
        return gaussian(at) * (at.l % 97 != 3 ? 1 : (at.in_b ? 1e-6F : 1e6F));
      case Data::cancelling:
        return gaussian({at.in_b, at.row, at.l / 2}) * (at.in_b && at.l % 2 == 1 ? -1.0F : 1.0F) *
               static_cast<float>(1 + 1e-5 * unit(at, 3));
      case Data::triangular:
        return (at.in_b ? at.l <= at.row : at.l >= at.row) ? gaussian(at) : 0;
      case Data::sparse:
        return bits(at, 1) % 50 == 0 ? gaussian(at) : 0;
      case Data::identity:
        return at.in_b ? (at.l == at.row ? 1.0F : 0.0F) : gaussian(at);
      case Data::integers: {
        // Each row of B has only a few entries, so that |A||B| stays below 2^24.
        const bool kept = !at.in_b || (at.l + at.row) % ((k + 2) / 3) == 0;
        return kept ? static_cast<float>(integer(at, 2048)) : 0;
      }
      case Data::special:
        return special(at);
      case Data::tiny:
        return ldexpf(gaussian(at), at.in_b ? 20 : -138);
      case Data::digits:
        return static_cast<float>(integer(at, 3));
      case Data::positive_f16: {
        const auto drawn = static_cast<float>(unit(at));
        return at.in_b ? drawn : widen(narrow<Half>(drawn));
      }
      case Data::leading_zeros:
        return !at.in_b && at.l < 32 ? 0 : static_cast<float>(unit(at));
      case Data::cast_up:
      case Data::cast_up_weights:
        return at.in_b || data == Data::cast_up ? widen(narrow<BFloat16>(gaussian(at)))
                                                : gaussian(at);
      case Data::nan_column:
        return !at.in_b && at.l == k / 3 ? NAN : gaussian(at);
      case Data::infinite_rows:
        return !at.in_b && at.l == draws().index(at.whole_row(), k) ? INFINITY : gaussian(at);
      case Data::huge:
        return 1e13F * gaussian(at);
      case Data::overflowing:
        return bits(at, 1) % 100 == 0 ? 1e20F : gaussian(at);
      default:
        return real_value(at, sum);
    }
  }

  FASTGEMM_HOST_DEVICE float real_value(Place at, double sum) const {
    if (data == Data::mixed) return mixture(at.in_b).value(at, sum);
    if (data == Data::gaussian_kernel) return gaussian_kernel(draws(), at, rows(at.in_b), 10);
    if (data == Data::random_walk) return share(at, sum);
    if (at.in_b) {
      if (data == Data::logit_gradient) return gaussian(at) / 50;
      return data == Data::settled_classifier ? fmaxf(gaussian(at), 0) : gaussian(at);
    }
    switch (data) {
      case Data::logit_gradient:
        return (share(at, sum) - one_hot(draws(), at, k)) / static_cast<float>(m);
      case Data::settled_classifier:
        return share(at, sum) * static_cast<float>(exp(-30 * unit(at.whole_column())));
      case Data::one_hot:
        return one_hot(draws(), at, k);
      case Data::cluster_sums:
        return cluster_of(draws(), at.l, k, m) == at.row % m ? 1 : 0;
      case Data::one_nan:
        return at.row == m / 3 && at.l == k / 3 ? NAN : gaussian(at);
      case Data::attention_weights:
        return share(at, sum);
      case Data::adjacency:
        return has_edge(draws(), at, k, 8) ? 1 : 0;
      default:  // unit_rows
        return at.row % 128 == 0 ? one_hot(draws(), at, k) : gaussian(at);
    }
  }
};

}  // namespace fastgemm::bench
