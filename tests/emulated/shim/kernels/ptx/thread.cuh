// Stands in for lib/kernels/ptx/thread.cuh, and for the CUDA built-ins that kernels use.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "emulated/fibers.h"
#include "emulated/shared_memory.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): CUDA's own names
#define FASTGEMM_DEVICE inline
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define threadIdx (::fastgemm::emulation::current_thread().thread)
#define blockIdx (::fastgemm::emulation::current_thread().block)
#define gridDim                  \
  (::fastgemm::emulation::Index{ \
      static_cast<unsigned>(::fastgemm::emulation::current_grid().blocks)})

inline void __syncthreads() { fastgemm::emulation::synchronize(fastgemm::emulation::Scope::block); }
inline void __syncwarp() { fastgemm::emulation::synchronize(fastgemm::emulation::Scope::warp); }
inline void __threadfence() {}
inline float __uint_as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }
inline std::uint32_t __float_as_uint(float value) { return std::bit_cast<std::uint32_t>(value); }
inline int __popc(std::uint32_t bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

// Fibers switch only at barriers, so plain updates are atomic.
template <class T, class U>
T atomicAdd(T* at, U value) {
  return std::exchange(*at, *at + value);
}
inline std::uint32_t atomicMax(std::uint32_t* at, std::uint32_t value) {
  return std::exchange(*at, std::max(*at, value));
}
inline std::uint32_t atomicMin(std::uint32_t* at, std::uint32_t value) {
  return std::exchange(*at, std::min(*at, value));
}
inline std::uint32_t atomicOr(std::uint32_t* at, std::uint32_t value) {
  return std::exchange(*at, *at | value);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace fastgemm::ptx {

inline std::byte* shared_memory() { return emulation::current_block().shared; }

inline std::uint32_t shared_address(const void* pointer) {
  return emulation::shared_address_of(pointer);
}

inline int warp_index() { return static_cast<int>(threadIdx.x / 32); }

inline std::uint32_t warp_ballot(bool vote) {
  const emulation::Offer* const lanes = emulation::exchange({{vote ? 1U : 0U}, nullptr});
  std::uint32_t votes = 0;
  for (int lane = 0; lane < 32; ++lane) votes |= lanes[lane].words[0] << lane;
  return votes;
}

inline bool warp_any(bool vote) { return warp_ballot(vote) != 0; }

inline std::uint32_t warp_or(std::uint32_t value) {
  const emulation::Offer* const lanes = emulation::exchange({{value}, nullptr});
  for (int lane = 0; lane < 32; ++lane) value |= lanes[lane].words[0];
  return value;
}

template <class T>
T shuffle_xor(T value, int lanes) {
  emulation::Offer mine{};
  std::memcpy(mine.words, &value, sizeof value);
  std::memcpy(&value, emulation::exchange(mine)[static_cast<int>(threadIdx.x % 32) ^ lanes].words,
              sizeof value);
  return value;
}

inline std::uint32_t warp_max(std::uint32_t value) {
  const emulation::Offer* const lanes = emulation::exchange({{value}, nullptr});
  for (int lane = 0; lane < 32; ++lane) value = std::max(value, lanes[lane].words[0]);
  return value;
}

template <class T>
T shuffle_from(T value, int lane) {
  return shuffle_xor(value, lane ^ static_cast<int>(threadIdx.x % 32));
}

template <class T>
T* shuffle_global(T* pointer, int lane) {
  const void* const theirs = emulation::exchange({{}, pointer})[lane].pointer;
  return const_cast<T*>(static_cast<const T*>(theirs));
}

inline void prefetch(const void* /*global*/) {}
inline void prefetch_to_l2(const void* /*global*/) {}

inline void load_with_neighbours(float (&to)[4], const float* global) {
  std::copy_n(std::assume_aligned<16>(global), 4, to);
}

// Blocks run one after another, so the one that waits has done all the work itself.
inline std::uint32_t load_acquire(const std::uint32_t& word) { return word; }

template <class T>
T* opaque(T* pointer) {
  return pointer;
}

template <class T>
T* as_global(T* pointer) {
  return pointer;
}

template <class T>
T* opaque_global(T* pointer) {
  return pointer;
}

template <class Values>
void fence_registers(Values& /*values*/) {}

inline void wait_for_earlier_kernels() {}

}  // namespace fastgemm::ptx
