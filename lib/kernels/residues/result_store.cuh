// Turns finished sums into elements of C, for the rebuild and for the FP64 fallback alike.
#pragma once

#include "core/transform.h"
#include "kernels/residues/values.cuh"

namespace fastgemm::residues {

template <class T, class Matrix>
FASTGEMM_DEVICE T* address_in(const Matrix& matrix, Location at) {
  return start_of<T>(matrix, at.batch) + matrix.offset(0, at.row, at.col);
}

FASTGEMM_DEVICE void write(double* to, double value) { *to = value; }

// A complex value is aligned only as its parts, but one wide store is much faster than two.
FASTGEMM_DEVICE void write(Complex<double>* to, Complex<double> value) {
  struct Words {
    std::uint32_t at[4];
  };
  if (reinterpret_cast<std::uintptr_t>(to) % sizeof value == 0) {
    ptx::store_streaming(to, std::bit_cast<Words>(value).at);
  } else {
    *to = value;
  }
}

// The whole formula. All old values are read before any is written, so that their loads overlap.
template <class T, int kCount>
FASTGEMM_DEVICE void apply_formula(const Destination& to, Location at, T (&values)[kCount],
                                   const bool (&wanted)[kCount]) {
  const Fusion& fusion = to.fusion;
  TransformOf<T> transform(to.alpha, to.beta);
  if (fusion.alpha != nullptr) transform.set_alpha(*static_cast<const T*>(fusion.alpha));
  if (fusion.beta != nullptr) transform.set_beta(*static_cast<const T*>(fusion.beta));
  const T* const addend = address_in<const T>(fusion.addend, at);
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const T old = wanted[i] && transform.reads_c() ? addend[i * kWarpSize] : T{};
    values[i] = transform(transform.reads_inputs() ? values[i] : T{}, old);
  }
  if constexpr (std::is_same_v<T, double>) {
    if (fusion.bias.data != nullptr) {
      const T* const bias = address_in<const T>(fusion.bias, at);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (wanted[i]) values[i] += bias[fusion.bias.offset(0, 0, i * kWarpSize)];
      }
    }
    if (fusion.activation == Activation::relu) {
      for (double& value : values) value = value < 0 ? 0 : value;  // a NaN stays one
    }
  }
}

template <class T, int kCount>
FASTGEMM_DEVICE void store_in_row(const Destination& to, Location at, T (&sums)[kCount],
                                  const bool (&wanted)[kCount]) {
  if (!to.is_plain) apply_formula(to, at, sums, wanted);
  T* const first = address_in<T>(to.c, at);
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if (wanted[i]) write(first + i * kWarpSize, sums[i]);
  }
}

// Stores those sums that are `wanted`. They lie 32 columns apart, from `in_part` on.
template <int kParts, int kCount>
FASTGEMM_DEVICE void store_results(const Part& part, const Destination& to, Location in_part,
                                   Value<kParts> (&sums)[kCount], const bool (&wanted)[kCount]) {
  const Location at{in_part.batch, part.a.first_row + in_part.row, part.b.first_row + in_part.col};
  if (to.mirrors != Symmetry::none) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int col = at.col + i * kWarpSize;
      Value<kParts> mirrored[] = {sums[i]};
      if constexpr (kParts == 2) {
        if (to.mirrors == Symmetry::hermitian) mirrored[0].im = 0.0 - sums[i].im;  // never -0
      }
      if (wanted[i] && col != at.row) store_in_row(to, {at.batch, col, at.row}, mirrored, {true});
    }
  }
  store_in_row(to, at, sums, wanted);
}

}  // namespace fastgemm::residues
