// Makes and checks the benchmark's matrices on the card.
#pragma once

#include <cstdint>

#include "core/problem.h"
#include "support/distributions.h"
#include "support/error_bound.h"

namespace fastgemm::bench {

struct DenseInput {
  void* data;
  Element type;
  bool is_b;
  bool k_major;
  std::int64_t rows;
  std::int64_t batch;
};

// Also writes the values, as rounded to their type, and their magnitudes in FP64.
void fill_input(const DenseInput& input, const testing::Generator& generator, double* values,
                double* magnitudes);

struct Deviation {
  double in_norm;   // relative
  double of_bound;  // the worst element's error over its bound; infinite for a NaN
};

Deviation measure_deviation(const void* result, Element type, const double* exact,
                            const double* magnitudes, std::int64_t count,
                            const testing::ErrorBound& bound);

}  // namespace fastgemm::bench
