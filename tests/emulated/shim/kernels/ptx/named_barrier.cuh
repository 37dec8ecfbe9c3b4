// Stands in for lib/kernels/ptx/named_barrier.cuh.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

inline bool barrier_any(int barrier, int threads, bool vote) {
  return emulation::wait_at(barrier, threads, vote);
}

inline void barrier_sync(int barrier, int threads) { emulation::wait_at(barrier, threads, false); }

// A warp arrives as one.
inline void barrier_arrive(int barrier, int threads) {
  __syncwarp();
  emulation::arrive_at(barrier, threads);
}

}  // namespace fastgemm::ptx
