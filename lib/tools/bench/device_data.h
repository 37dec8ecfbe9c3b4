// Makes and checks the benchmark's matrices on the GPU.
#pragma once

#include <cstdint>

#include "tools/bench/elements.h"

namespace fastgemm::bench {

// Also writes the values, as rounded to their type, and their magnitudes in FP64.
void fill_input(const DenseInput& input, Element type, bool is_left, void* data, double* values,
                double* magnitudes);

// Several times slower than cuBLAS's, but always there.
void plain_fp64_on_gpu(const Shape& shape, const double* a, const double* b, double* c);

Deviation measure_deviation(const void* result, const double* exact, const double* magnitudes,
                            std::int64_t count, const Tolerance& tolerance);

}  // namespace fastgemm::bench
