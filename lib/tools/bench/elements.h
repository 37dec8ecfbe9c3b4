// How one element of an input is made, and one of a result judged, on the CPU and the GPU alike.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/norm_tolerance.h"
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

  // `sums` holds line_sum() for each line. The generator is long, so it is compiled only once.
  [[gnu::noinline]] FASTGEMM_HOST_DEVICE float element(std::int64_t i, const double* sums) const {
    const std::int64_t k = generator.k;
    const std::int64_t rows = generator.rows(is_b);
    const std::int64_t first_row = i / (rows * k) * rows;
    return generator(
        k_major ? Place{is_b, i / k, i % k} : Place{is_b, first_row + i % rows, i / rows % k},
        sums);
  }

  // A factor that fills a random double's fraction. Trailing zeros would spare FP64 units power,
  // and make them an eighth faster than they are on real data.
  constexpr double low_bits_of(std::int64_t i, Element type) const {
    const bool fills = part_of(type) == Element::f64 && generator.data <= Data::outliers;
    return fills ? 1 - 0x1p-24 * generator.unit({is_b, i, 0}, 5) : 1;
  }

  // Makes element `i` of the matrix, and its values and their magnitudes in the real_shape.
  template <class T>
  FASTGEMM_HOST_DEVICE void fill(std::int64_t i, Element type, bool is_left, const double* sums,
                                 T* matrix, double* values, double* magnitudes) const {
    const auto put = [&](std::int64_t at, double value) {
      values[at] = value;
      magnitudes[at] = magnitude_of(type, value);
    };
    // The imaginary parts are the same matrix from its other end.
    const auto part = [&](std::int64_t at) { return element(at, sums) * low_bits_of(at, type); };
    const Scalar drawn(part(i), kIsComplex<T> ? part(count() - 1 - i) : 0);
    matrix[i] = narrow<T>(drawn.as<SumOf<T>>());
    const Scalar value = widen(matrix[i]);
    if (!kIsComplex<T>) return put(i, value.re);
    const std::int64_t length = k_major ? generator.k : generator.rows(is_b);
    const std::int64_t line = i / length;
    if (is_left) {
      const std::int64_t first = 4 * line * length + 2 * (i % length);
      put(first, value.re);
      put(first + 1, k_major ? -value.im : value.im);
      put(first + 2 * length, k_major ? value.im : -value.im);
      put(first + 2 * length + 1, value.re);
    } else {
      const std::int64_t first = k_major ? 2 * i : i + line * length;
      put(first, value.re);
      put(first + (k_major ? 1 : length), value.im);
    }
  }
};

// The real product that has the same numbers in its C. A complex A is expanded to 2 x 2 blocks.
inline Shape real_shape(Shape shape, Element type) {
  shape.has_beta = false;
  shape.m *= count_parts(type);
  shape.k *= count_parts(type);
  return shape;
}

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
      : type(part_of(mode.type)),
        // The FP64 reference errs as much as an FP64 result may.
        bound(
            error_bound(mode.type, mode.type, mode.math, type == Element::f64 ? 2 * k + 2 : k, 1)),
        in_norm(mode.type, mode.type, mode.math, type == Element::f64 ? 2 * k + 2 : k, 1) {}

  Element type;  // of each real number
  ErrorBound bound;
  NormTolerance in_norm;
};

struct Deviation {
  double in_norm = 0;       // relative
  double of_bound = 0;      // the worst element's error over its bound; infinite for a NaN
  double of_tolerance = 0;  // the error in norm over what NormTolerance allows

  bool is_right() const { return of_bound <= 1 && of_tolerance <= 1; }
};

struct ErrorSums {
  double error_squared = 0;
  double exact_squared = 0;
  double worst = 0;
  NormSums in_norm;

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
    if (std::isfinite(error)) in_norm.add(error, tolerance.in_norm.at(magnitude, exact), magnitude);
  }

  Deviation deviation() const {
    return {error_squared == 0 ? 0 : std::sqrt(error_squared / exact_squared), worst,
            in_norm.share()};
  }
};

}  // namespace fastgemm::bench
