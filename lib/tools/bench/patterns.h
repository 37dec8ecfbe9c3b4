// Single elements of the matrices that real programs multiply.
#pragma once

#include <cmath>
#include <cstdint>

#include "tools/bench/draws.h"

namespace fastgemm::bench {

FASTGEMM_HOST_DEVICE inline float one_hot(Draws draws, Place at, std::int64_t k) {
  return at.l == draws.index(at.whole_row(), k) ? 1 : 0;
}

// An element of softmax(sharpness * N), before it is divided by its line's sum. FP64 holds it for
// any sharpness up to 80, so the largest logit need not be subtracted.
FASTGEMM_HOST_DEVICE inline double softmax_weight(Draws draws, Place at, double sharpness) {
  return exp(sharpness * draws.gaussian(at));
}

// exp(-d^2) between points `row` and `l` of a cube with this side. A and B share their points, and
// each matrix of `rows` rows in a batch has its own.
FASTGEMM_HOST_DEVICE inline float gaussian_kernel(Draws draws, Place at, std::int64_t rows,
                                                  double side) {
  const std::int64_t cube = -2 - at.row / rows;
  double squared = 0;
  for (std::uint64_t axis = 0; axis < 3; ++axis) {
    const double distance = side * (draws.unit({false, at.row % rows, cube}, axis) -
                                    draws.unit({false, at.l, cube}, axis));
    squared += distance * distance;
  }
  return static_cast<float>(exp(-squared));
}

// Of a graph whose rows have `degree` edges on average.
FASTGEMM_HOST_DEVICE inline bool has_edge(Draws draws, Place at, std::int64_t k, double degree) {
  return draws.unit(at, 1) * static_cast<double>(k) < degree;
}

// The cluster of point `l`. Clusters 99, 199 and so on have one point each, evenly spaced along k,
// and the other clusters share the rest at random.
FASTGEMM_HOST_DEVICE inline std::int64_t cluster_of(Draws draws, std::int64_t l, std::int64_t k,
                                                    std::int64_t clusters) {
  const std::int64_t singletons = clusters / 100;
  const std::int64_t spacing = k / (singletons + 1) + 1;
  if (l % spacing == 0 && l / spacing < singletons) return l / spacing * 100 + 99;
  const std::int64_t other = draws.index({false, -1, l}, clusters - singletons);
  return other + other / 99;
}

}  // namespace fastgemm::bench
