// Small things that all kernels use.
#pragma once

#include <utility>

#include "core/integer.h"
#include "core/problem.h"
#include "kernels/ptx/convert.cuh"
#include "kernels/ptx/thread.cuh"
#include "tile/lane_maps.h"

namespace fastgemm {

FASTGEMM_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
FASTGEMM_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

FASTGEMM_DEVICE bool is_nan(float value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// For a kernel that knows the operand's layout when it is compiled.
FASTGEMM_DEVICE Operand known_as(Operand operand, Major major) {
  operand.major = major;
  return operand;
}

// Calls `body` with the layout as a constant.
template <class Body>
FASTGEMM_DEVICE auto with_major(Major major, Body body) {
  return major == Major::k ? body(std::integral_constant<Major, Major::k>{})
                           : body(std::integral_constant<Major, Major::mn>{});
}

// As widen and narrow, by the GPU's own instructions.
template <class T>
FASTGEMM_DEVICE SumOf<T> to_sum(T value) {
  if constexpr (std::is_same_v<T, SumOf<T>>) {
    return value;
  } else {
    return ptx::to_float(value);
  }
}

template <class T>
FASTGEMM_DEVICE T from_sum(SumOf<T> value) {
  if constexpr (std::is_same_v<T, SumOf<T>>) {
    return value;
  } else {
    return ptx::from_float<T>(value);
  }
}

// Neighbouring elements that one instruction moves. A lone complex one is aligned only as its
// parts.
template <class T, int kLength>
struct alignas(kLength == 1 ? alignof(T) : sizeof(T) * kLength) Run {
  T at[kLength];
};

template <class T>
FASTGEMM_DEVICE T& memory_as(void* address) {
  return *static_cast<T*>(address);
}

template <class T>
FASTGEMM_DEVICE const T& memory_as(const void* address) {
  return *static_cast<const T*>(address);
}

// A thread's array that is too seldom used to be worth registers. As a bare array it could share
// its place with another of the same type, which would then lose its registers too.
template <class Array>
class InMemory {
 public:
  FASTGEMM_DEVICE auto* get() { return ptx::opaque(&array_[0]); }

 private:
  alignas(16) Array array_;
};

// Reads the first `valid` elements of a run that may be misaligned. The rest are zero.
template <int kLength, class T>
FASTGEMM_DEVICE Run<T, kLength> load_ragged(const T* from, int valid) {
  Run<T, kLength> run;
#pragma unroll
  for (int i = 0; i < kLength; ++i) run.at[i] = i < valid ? from[i] : T{};
  return run;
}

template <class Body, int... kIndices>
FASTGEMM_DEVICE void for_each_constant(Body& body,
                                       std::integer_sequence<int, kIndices...> /*all*/) {
  (body(std::integral_constant<int, kIndices>{}), ...);
}

// A loop whose index is a constant from the start, as an index into registers must be.
template <int kCount, class Body>
FASTGEMM_DEVICE void static_for(Body body) {
  for_each_constant(body, std::make_integer_sequence<int, kCount>{});
}

}  // namespace fastgemm
