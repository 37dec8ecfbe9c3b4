// How one element of an input is made, and one of a result judged, on the CPU and the GPU alike.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/norm_gate.h"
#include "tools/bench/distributions.h"
#include "tools/bench/mode.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

// A or B.
struct DenseInput {
  Generator generator;
  bool is_b;  // to the generator
  bool k_major;
  std::int64_t batch;

  constexpr std::int64_t count() const { return batch * generator.rows(is_b) * generator.k; }
  constexpr std::int64_t count_lines() const { return generator.count_lines(is_b, batch); }
  FASTGEMM_HOST_DEVICE double line_sum(std::int64_t line) const {
    return generator.line_sum(is_b, line);
  }

  // `sums` holds line_sum() for each line.
  FASTGEMM_HOST_DEVICE float element(std::int64_t i, const double* sums) const {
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

// What a result of this mode and k is held to.
struct Tolerance {
  Tolerance(const Mode& mode, std::int64_t k)
      : type(mode.type),
        bound(error_bound(type, type, mode.math, k, 1)),
        gate(type, type, mode.math, k, 1) {}

  Element type;
  ErrorBound bound;
  NormGate gate;
};

struct Deviation {
  double in_norm = 0;   // relative
  double of_bound = 0;  // the worst element's error over its bound; infinite for a NaN
  double of_gate = 0;   // the error in norm over what NormGate allows

  bool is_right() const { return of_bound <= 1 && of_gate <= 1; }
};

struct ErrorSums {
  double error_squared = 0;
  double exact_squared = 0;
  double worst = 0;
  GateSums gate;

  // `magnitude` is the element of |A||B|.
  FASTGEMM_HOST_DEVICE void add(double value, double exact, double magnitude,
                                const Tolerance& tolerance) {
    if (!std::isfinite(exact) && (value == exact || (std::isnan(value) && std::isnan(exact)))) {
      return;
    }
    const double allowed = tolerance.bound.at(magnitude, exact);
    const double largest = info_of(tolerance.type).largest;
    if (std::isinf(value) && (value > 0 ? exact : -exact) + allowed > largest) return;
    const double error = fabs(value - exact);
    error_squared += error * error;
    exact_squared += exact * exact;
    worst = std::isfinite(error) ? fmax(worst, error / allowed) : INFINITY;
    if (std::isfinite(error)) gate.add(error, tolerance.gate.at(magnitude, exact), magnitude);
  }

  Deviation deviation() const {
    return {error_squared == 0 ? 0 : std::sqrt(error_squared / exact_squared), worst, gate.share()};
  }
};

}  // namespace fastgemm::bench
