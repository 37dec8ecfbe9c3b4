// Conversions between element types on the GPU. All round to nearest.
#pragma once

#include <type_traits>

#include "core/element.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

template <class T>
FASTGEMM_DEVICE float to_float(T value) = delete;  // or a wider type would be rounded unnoticed

FASTGEMM_DEVICE float to_float(float value) { return value; }

FASTGEMM_DEVICE float to_float(Half value) {
  float result = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
  return result;
}

FASTGEMM_DEVICE float to_float(BFloat16 value) {
  return __uint_as_float(static_cast<std::uint32_t>(value.bits) << 16);
}

template <class T>
FASTGEMM_DEVICE T from_float(float value) {
  T result{};
  if constexpr (std::is_same_v<T, float>) {
    result = value;
  } else if constexpr (std::is_same_v<T, Half>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
  } else {
    static_assert(std::is_same_v<T, BFloat16>);
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
    result = narrow<BFloat16>(value);
#endif
  }
  return result;
}

// Two 16-bit values in one register, `first` at the lower address.
template <class T>
FASTGEMM_DEVICE std::uint32_t pack_pair(float first, float second) {
  std::uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, Half>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  }
#else
  pair = from_float<T>(first).bits | static_cast<std::uint32_t>(from_float<T>(second).bits) << 16;
#endif
  return pair;
}

// For each of two BF16 values in a register. It passes over NaN. From sm_80 on.
FASTGEMM_DEVICE std::uint32_t greater_bf16_magnitudes(std::uint32_t peaks, std::uint32_t pair) {
  asm("{ .reg .b32 sizes; abs.bf16x2 sizes, %1; max.bf16x2 %0, %0, sizes; }"
      : "+r"(peaks)
      : "r"(pair));
  return peaks;
}

// Unlike fmaxf, it does not hide a NaN. From sm_80 on.
FASTGEMM_DEVICE float max_or_nan(float first, float second) {
  float result = 0;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(first), "f"(second));
  return result;
}

// Tensor cores would truncate. sm_90 rounds in one instruction, but only with ties to even.
FASTGEMM_DEVICE std::uint32_t round_to_tf32(std::uint32_t bits) {
  std::uint32_t result = 0;
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(result) : "f"(__uint_as_float(bits)));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(result) : "f"(__uint_as_float(bits)));
#endif
  return result;
}

}  // namespace fastgemm::ptx
