// Stands in for lib/kernels/ptx/wgmma.cuh. Beside its types, `wgmma` takes std::int8_t and
// std::uint8_t, with 32-bit integer sums.
#pragma once

#include "emulated/wgmma.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

template <int kRegisters>
void shrink_registers_to() {}

template <int kRegisters>
void grow_registers_to() {}

inline void begin_wgmma() { emulation::current_thread().has_wgmma_fence = true; }
inline void commit_wgmma() { emulation::commit_wgmma(); }

template <int kPending>
void wait_for_wgmma() {
  emulation::wait_for_wgmma(kPending);
}

template <class Sum, int kCount>
void finish_wgmma(Sum (&/*sums*/)[kCount]) {
  wait_for_wgmma<0>();
}

template <class T, bool kTransposeA = false, bool kTransposeB = false, class Sum, int kCount>
void wgmma(Sum (&sums)[kCount], std::uint64_t a, std::uint64_t b, bool accumulate) {
  static_assert(sizeof(T) == 2 || !(kTransposeA || kTransposeB));
  constexpr emulation::TensorType kType = emulation::tensor_type_of<T>();
  emulation::issue_wgmma(
      {sums, 2 * kCount, accumulate, kType, kType, a, b, kTransposeA, kTransposeB});
}

template <class T, class Sum, int kCount>
void wgmma(Sum (&sums)[kCount], const std::uint32_t (&a)[4], std::uint64_t b, bool accumulate) {
  constexpr emulation::TensorType kType = emulation::tensor_type_of<T>();
  emulation::issue_wgmma(
      {sums, 2 * kCount, accumulate, kType, kType, 0, b, false, false, std::to_array(a)});
}

}  // namespace fastgemm::ptx
