// Stands in for lib/kernels/ptx/mma.cuh.
#pragma once

#include "emulated/warp_matrices.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

template <bool kTransposed>
void load_matrices(std::uint32_t (&to)[4], const void* row) {
  emulation::load_matrices(to, row, kTransposed);
}

template <class T>
void mma(float* sum, const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  constexpr emulation::TensorType kType = emulation::tensor_type_of<T>();
  emulation::mma(sum, kType, a, kType, b0, b1);
}

inline void mma(double* sum, const double (&a)[2], double b) { emulation::mma(sum, a, b); }

}  // namespace fastgemm::ptx
