// WMMA's load of a TF32 fragment. load_matrix_sync does the same, but through 64-bit generic
// addresses, whose arithmetic costs more than the loads.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

#define FASTGEMM_LOAD(operand, order)                               \
  asm volatile("wmma.load." operand ".sync.aligned." order          \
               ".m16n16k8.shared.tf32 {%0, %1, %2, %3}, [%4], %5;"  \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) \
               : "r"(shared_address(from)), "n"(kPitch)             \
               : "memory")

template <bool kIsA, bool kByK, int kPitch>
FASTGEMM_DEVICE void load_tf32_fragment(std::uint32_t (&to)[4], const void* from) {
  if constexpr (kIsA && kByK) FASTGEMM_LOAD("a", "row");
  if constexpr (kIsA && !kByK) FASTGEMM_LOAD("a", "col");
  if constexpr (!kIsA && kByK) FASTGEMM_LOAD("b", "col");
  if constexpr (!kIsA && !kByK) FASTGEMM_LOAD("b", "row");
}

#undef FASTGEMM_LOAD

}  // namespace fastgemm::ptx
