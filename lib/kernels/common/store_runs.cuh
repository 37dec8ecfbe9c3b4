// The store at the bottom of every general path: it takes a few runs of sums in one thread, and
// does all that a product may ask of them on their way into C.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

// Where a warp's sums, or one run of them, start in C.
struct Target {
  int layer;
  int row;
  int col;
};

FASTGEMM_DEVICE Target in_c(const GemmArgs& args, Target at) {
  return args.swapped ? Target{at.layer, at.col, at.row} : at;
}

FASTGEMM_DEVICE float scalar_on_gpu(const Fusion& fusion, const void* scalar) {
  return fusion.scalar_type == Element::f16 ? ptx::to_float(*static_cast<const Half*>(scalar))
                                            : *static_cast<const float*>(scalar);
}

FASTGEMM_DEVICE Transform with_scalars_on_gpu(const Epilogue& out) {
  const Fusion& fusion = out.fusion;
  Transform transform = out.transform;
  if (fusion.alpha != nullptr) transform.set_alpha(scalar_on_gpu(fusion, fusion.alpha));
  if (fusion.beta != nullptr) transform.set_beta(scalar_on_gpu(fusion, fusion.beta));
  return transform;
}

template <class Sum, int kLength, int kCount, class Body>
FASTGEMM_DEVICE void for_each_value(Run<Sum, kLength> (&runs)[kCount], Body body) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
#pragma unroll
    for (int j = 0; j < kLength; ++j) body(runs[i].at[j], i, j);
  }
}

template <class T, int kLength, int kCount>
FASTGEMM_DEVICE void add_bias(const Epilogue& out, Target at, int row_step,
                              Run<float, kLength> (&values)[kCount]) {
  const Operand& bias = out.fusion.bias;
  const T* const first = static_cast<const T*>(bias.data) + at.layer * bias.batch_stride;
  // Past the edge, the last row or column stands in.
  if (bias.major == Major::k) {
    for_each_value(values, [&](float& value, int /*i*/, int j) {
      value += ptx::to_float(first[least(at.col + j, out.n - 1)]);
    });
  } else {
    for_each_value(values, [&](float& value, int i, int /*j*/) {
      value += ptx::to_float(first[least(at.row + i * row_step, out.m - 1)]);
    });
  }
}

template <class Sum>
FASTGEMM_DEVICE TransformOf<Sum> transform_in(const Epilogue& out) {
  if constexpr (std::is_same_v<Sum, float>) {
    return out.is_fused ? with_scalars_on_gpu(out) : out.transform;
  } else {
    return {out.alpha, out.beta};
  }
}

// Stands in for the old values of a C that is not read. Adding -0 keeps the sign of a zero, as the
// stores do that add nothing.
template <class T, int kLength, int kCount>
FASTGEMM_DEVICE void fill_as_unread(Run<T, kLength> (&old)[kCount]) {
  for_each_value(old, [](T& value, int /*i*/, int /*j*/) {
    if constexpr (kIsComplex<T>) {
      value = {};
    } else {
      value = from_sum<T>(-0.0F);
    }
  });
}

// Stores kCount runs, `row_step` rows apart, for which `wanted(i)` holds. All old values are read
// before any is written, so that their loads overlap. A triangle needs runs of one element.
template <class T, int kLength, int kCount, class Wanted>
FASTGEMM_DEVICE void store_runs(const Epilogue& out, Target at, int row_step,
                                Run<SumOf<T>, kLength> (&values)[kCount], Wanted wanted) {
  using Sum = SumOf<T>;
  using Stored = Run<T, kLength>;
  const auto first_in = [&](const Output& matrix) {
    return start_of<T>(matrix, at.layer) + matrix.offset(0, at.row, at.col);
  };
  // Asked now, since `wanted` may look at the values.
  bool is_stored[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    is_stored[i] =
        wanted(i) && (kLength > 1 || is_inside(out.triangle, at.row + i * row_step, at.col));
  const TransformOf<Sum> transform = transform_in<Sum>(out);
  if (out.is_fused && !transform.reads_inputs()) {
    for_each_value(values, [](Sum& value, int /*i*/, int /*j*/) { value = {}; });
  }
  Stored old[kCount];
  fill_as_unread(old);
  if (transform.reads_c()) {
    const Output& addend = out.fusion.addend;
    const T* const first = first_in(addend);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (is_stored[i]) old[i] = memory_as<Stored>(first + i * row_step * addend.ld);
    }
  }
  for_each_value(values,
                 [&](Sum& value, int i, int j) { value = transform(value, to_sum(old[i].at[j])); });
  if constexpr (std::is_same_v<Sum, float>) {
    if (out.fusion.bias.data != nullptr) add_bias<T>(out, at, row_step, values);
    with_activation(out.fusion.activation, [&](auto activate) {
      for_each_value(values, [&](float& value, int /*i*/, int /*j*/) { value = activate(value); });
    });
  }
  T* const first = first_in(out.c);
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    Stored result;
#pragma unroll
    for (int j = 0; j < kLength; ++j) result.at[j] = from_sum<T>(values[i].at[j]);
    if (is_stored[i]) memory_as<Stored>(first + i * row_step * out.c.ld) = result;
  }
}

template <class T>
FASTGEMM_DEVICE void store_element(const Epilogue& out, Target at, SumOf<T> sum) {
  Run<SumOf<T>, 1> sums[1] = {{sum}};
  store_runs<T>(out, at, 0, sums, [](int /*i*/) { return true; });
}

// Calls `body` with a value of C's type, which is the input's or that of its sums.
template <class Input, class Body>
FASTGEMM_DEVICE void with_output_type(const Epilogue& out, Body body) {
  if constexpr (!std::is_same_v<Input, SumOf<Input>>) {
    if (out.c.type != Element::f32) return body(Input{});
  }
  body(SumOf<Input>{});
}

}  // namespace fastgemm
