// The warp-wide matrix instructions: mma.sync, ldmatrix and stmatrix.
#pragma once

#include "emulated/fibers.h"
#include "emulated/fragments.h"

namespace fastgemm::emulation {

// m16n8 over 32 bytes of k. `sums` are four floats, or four 32-bit integers.
void mma(void* sums, TensorType a_type, const std::uint32_t* a, TensorType b_type, std::uint32_t b0,
         std::uint32_t b1);

// m16n8k4
void mma(double* sums, const double* a, double b);

// Four 8 x 8 matrices of 16-bit values. Lanes 8i to 8i + 7 point at the rows of matrix i.
void load_matrices(std::uint32_t* to, const void* row, bool transposed);
void store_matrices(void* row, const std::uint32_t* from);

}  // namespace fastgemm::emulation
