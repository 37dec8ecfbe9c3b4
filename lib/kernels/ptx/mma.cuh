// The warp-wide tensor-core instructions of sm_80, and the moves that feed them.
#pragma once

#include <type_traits>

#include "core/element.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

// Four 8 x 8 matrices of 16-bit values. Lanes 8i to 8i + 7 point at the lines of matrix i.
template <bool kTransposed>
FASTGEMM_DEVICE void load_matrices(std::uint32_t (&to)[4], const void* line) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(line)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(line)));
  }
}

#define FASTGEMM_MMA(shape_and_types)                                   \
  asm volatile("mma.sync.aligned." shape_and_types                      \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "        \
               "{%0, %1, %2, %3};"                                      \
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

// sum (16 x 8, four values a lane) += a (16 rows) * b (8 rows), over 32 bytes of k. Floats are
// TF32.
template <class T>
FASTGEMM_DEVICE void mma(float* sum, const std::uint32_t (&a)[4], std::uint32_t b0,
                         std::uint32_t b1) {
  if constexpr (std::is_same_v<T, Half>) {
    FASTGEMM_MMA("m16n8k16.row.col.f32.f16.f16.f32");
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    FASTGEMM_MMA("m16n8k16.row.col.f32.bf16.bf16.f32");
  } else {
    FASTGEMM_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
  }
}

#undef FASTGEMM_MMA

// sm_75's largest, over 8 k of FP16: two words of `a`, and then one of `b`.
FASTGEMM_DEVICE void turing_mma(float* sum, const std::uint32_t* words) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(words[0]), "r"(words[1]), "r"(words[2]));
}

// As mma in FP64, over 4 k. A lane holds one k of two rows of `a`, 8 apart, and of one row of `b`.
FASTGEMM_DEVICE void mma(double* sum, const double (&a)[2], double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a[0]), "d"(a[1]), "d"(b));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum[2 * half]), "+d"(sum[2 * half + 1])
                 : "d"(a[half]), "d"(b));
  }
#endif
}

}  // namespace fastgemm::ptx
