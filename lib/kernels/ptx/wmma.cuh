// WMMA's loads of fragments. load_matrix_sync does the same, but works out each address anew, which
// costs more than the loads. Here the fragments of a tile share one base.
#pragma once

#include "core/element.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

// FP16 fragments hold each value twice.
template <class T>
inline constexpr int kFragmentWords = std::is_same_v<T, Half> ? 8 : 4;

// clang-format off
#define FASTGEMM_FOUR(i) "=r"(to[i]), "=r"(to[(i) + 1]), "=r"(to[(i) + 2]), "=r"(to[(i) + 3])
#define FASTGEMM_FROM "r"(shared_address(base)), "n"(kOffset), "n"(kPitch) : "memory"
#define FASTGEMM_LOAD(operand, order)                                                           \
  if constexpr (std::is_same_v<T, Half>) {                                                      \
    asm volatile("wmma.load." operand ".sync.aligned." order ".m16n16k16.shared.f16"            \
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, [%8 + %9], %10;"                           \
                 : FASTGEMM_FOUR(0), FASTGEMM_FOUR(4) : FASTGEMM_FROM);                         \
  } else if constexpr (std::is_same_v<T, BFloat16>) {                                           \
    asm volatile("wmma.load." operand ".sync.aligned." order ".m16n16k16.shared.bf16"           \
                 " {%0, %1, %2, %3}, [%4 + %5], %6;" : FASTGEMM_FOUR(0) : FASTGEMM_FROM);       \
  } else {                                                                                      \
    asm volatile("wmma.load." operand ".sync.aligned." order ".m16n16k8.shared.tf32"            \
                 " {%0, %1, %2, %3}, [%4 + %5], %6;" : FASTGEMM_FOUR(0) : FASTGEMM_FROM);       \
  }

template <class T, bool kIsA, bool kByK, int kPitch, int kOffset>
FASTGEMM_DEVICE void load_fragment(std::uint32_t (&to)[kFragmentWords<T>], const void* base) {
  if constexpr (kIsA && kByK) { FASTGEMM_LOAD("a", "row") }
  if constexpr (kIsA && !kByK) { FASTGEMM_LOAD("a", "col") }
  if constexpr (!kIsA && kByK) { FASTGEMM_LOAD("b", "col") }
  if constexpr (!kIsA && !kByK) { FASTGEMM_LOAD("b", "row") }
}
// clang-format on

#undef FASTGEMM_LOAD
#undef FASTGEMM_FROM
#undef FASTGEMM_FOUR

}  // namespace fastgemm::ptx
