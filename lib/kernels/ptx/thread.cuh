// The basics of device code: shared memory, warp votes, and waiting for earlier kernels.
//
// Inline PTX lives only in this folder. The CPU emulation replaces its files, so kernels reach the
// hardware through nothing else.
#pragma once

#include <cstddef>
#include <cstdint>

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

template <class T>
FASTGEMM_DEVICE T shuffle_xor(T value, int lanes) {
  return __shfl_xor_sync(kWholeWarp, value, lanes);
}

// Stops the compiler from keeping what `pointer` points at in registers.
template <class T>
FASTGEMM_DEVICE T* in_local_memory(T* pointer) {
  asm volatile("" : "+l"(pointer));
  return pointer;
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
