// How one element of an input is made, and one of a result judged, on the CPU and the GPU alike.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "bench/distributions.h"
#include "bench/shape.h"
#include "core/error_bound.h"

namespace fastgemm::bench {

// A or B.
struct DenseInput {
  Generator generator;
  bool is_b;  // to the generator
  bool k_major;
  std::int64_t batch;

  constexpr std::int64_t count() const { return batch * generator.rows(is_b) * generator.k; }
  constexpr std::int64_t count_lines() const { return generator.count_lines(is_b, batch); }
  FASTGEMM_ANYWHERE double line_sum(std::int64_t line) const {
    return generator.line_sum(is_b, line);
  }

  // `sums` holds line_sum() for each line.
  FASTGEMM_ANYWHERE float element(std::int64_t i, const double* sums) const {
    const std::int64_t k = generator.k;
    const std::int64_t rows = generator.rows(is_b);
    const std::int64_t first_row = i / (rows * k) * rows;
    return generator(
        k_major ? Place{is_b, i / k, i % k} : Place{is_b, first_row + i % rows, i / rows % k},
        sums);
  }
};

inline Generator generator_of(const Shape& shape) {
  const bool swapped = is_row_major(shape.data.kind);
  return {shape.data.kind, shape.k, shape.data.seed, swapped ? shape.n : shape.m,
          swapped ? shape.m : shape.n};
}

inline DenseInput input_a(const Shape& shape) {
  return {generator_of(shape), is_row_major(shape.data.kind), shape.transa, shape.batch};
}

inline DenseInput input_b(const Shape& shape) {
  return {generator_of(shape), !is_row_major(shape.data.kind), !shape.transb, shape.batch};
}

struct Deviation {
  double in_norm = 0;   // relative
  double of_bound = 0;  // the worst element's error over its bound; infinite for a NaN

  bool is_right() const { return of_bound <= 1; }
};

struct ErrorSums {
  double error_squared = 0;
  double exact_squared = 0;
  double worst = 0;

  // `magnitude` is the element of |A||B|.
  FASTGEMM_ANYWHERE void add(double value, Element type, double exact, double magnitude,
                             const ErrorBound& bound) {
    if (!std::isfinite(exact) && (value == exact || (std::isnan(value) && std::isnan(exact)))) {
      return;
    }
    const double allowed = bound.at(magnitude, exact);
    const double largest = type == Element::f16 ? 65504 : FLT_MAX;
    if (std::isinf(value) && (value > 0 ? exact : -exact) + allowed > largest) return;
    const double error = fabs(value - exact);
    error_squared += error * error;
    exact_squared += exact * exact;
    worst = std::isfinite(error) ? fmax(worst, error / allowed) : INFINITY;
  }

  Deviation deviation() const {
    return {error_squared == 0 ? 0 : std::sqrt(error_squared / exact_squared), worst};
  }
};

}  // namespace fastgemm::bench
