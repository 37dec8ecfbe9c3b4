// The basics of device code: shared memory, warp votes, and waiting for earlier kernels.
//
// Inline PTX lives only in this folder. The CPU emulation replaces its files, so kernels reach the
// hardware through nothing else.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#define FASTGEMM_DEVICE __device__ __forceinline__

namespace fastgemm::ptx {

inline constexpr unsigned kWholeWarp = 0xffffffffU;

FASTGEMM_DEVICE std::byte* shared_memory() {
  extern __shared__ __align__(1024) std::byte dynamic_shared_memory[];
  return dynamic_shared_memory;
}

FASTGEMM_DEVICE std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// Shuffled, so that the compiler knows the whole warp agrees and keeps it in a uniform register.
FASTGEMM_DEVICE int warp_index() {
  return __shfl_sync(kWholeWarp, static_cast<int>(threadIdx.x / 32), 0);
}

FASTGEMM_DEVICE bool warp_any(bool vote) { return __any_sync(kWholeWarp, vote); }

FASTGEMM_DEVICE std::uint32_t warp_ballot(bool vote) { return __ballot_sync(kWholeWarp, vote); }

// These two from sm_80 on.
FASTGEMM_DEVICE std::uint32_t warp_or(std::uint32_t value) {
  asm volatile("redux.sync.or.b32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

FASTGEMM_DEVICE std::uint32_t warp_max(std::uint32_t value) {
  asm volatile("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(value));
  return value;
}

template <class T>
FASTGEMM_DEVICE T shuffle_xor(T value, int lanes) {
  return __shfl_xor_sync(kWholeWarp, value, lanes);
}

template <class T>
FASTGEMM_DEVICE T shuffle_from(T value, int lane) {
  return __shfl_sync(kWholeWarp, value, lane);
}

// The same for a pointer to global memory.
template <class T>
FASTGEMM_DEVICE T* shuffle_global(T* pointer, int lane) {
  pointer = reinterpret_cast<T*>(shuffle_from(reinterpret_cast<std::uintptr_t>(pointer), lane));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

FASTGEMM_DEVICE void prefetch(const void* global) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

FASTGEMM_DEVICE void prefetch_to_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// Four aligned floats. A miss brings the 256 bytes around them to the L2 cache.
FASTGEMM_DEVICE void load_with_neighbours(float (&to)[4], const float* global) {
  asm volatile(
#if __CUDA_ARCH__ >= 800
      "ld.global.L2::256B.v4.f32 {%0, %1, %2, %3}, [%4];"
#else
      "ld.global.v4.f32 {%0, %1, %2, %3}, [%4];"
#endif
      : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3])
      : "l"(global));
}

// Whatever another block wrote before it changed this word is visible afterwards.
FASTGEMM_DEVICE std::uint32_t load_acquire(const std::uint32_t& word) {
  std::uint32_t value = 0;
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(&word) : "memory");
  return value;
}

// Makes the compiler have these values in registers here, neither sooner nor later.
template <class T, int kCount>
FASTGEMM_DEVICE void fence_registers(T (&values)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("" : "+f"(values[i])::"memory");
    } else {
      asm volatile("" : "+r"(values[i])::"memory");
    }
  }
}

// The same pointer, but the compiler no longer knows it. So what it points at stays in memory, and
// addresses made from it are not worked out early and held in registers.
template <class T>
FASTGEMM_DEVICE T* opaque(T* pointer) {
  asm volatile("" : "+l"(pointer));
  return pointer;
}

// Lets an access be a global one. A generic one is slower, and waits for those to shared memory.
// The compiler forgets this of a pointer that a loop moves, so say it where the pointer is used.
template <class T>
FASTGEMM_DEVICE T* as_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class T>
FASTGEMM_DEVICE T* opaque_global(T* pointer) {
  return as_global(opaque(pointer));
}

// From sm_90 on, a kernel starts while the one before it in the stream is finishing. So every
// kernel calls this before it touches global memory; it also lets the next kernel start early.
FASTGEMM_DEVICE void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace fastgemm::ptx
