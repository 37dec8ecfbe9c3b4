// Barriers for a part of a block's warps. One completes when `threads` have arrived. Number 0 is
// that of __syncthreads.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

FASTGEMM_DEVICE void barrier_sync(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Arrives, but does not wait.
FASTGEMM_DEVICE void barrier_arrive(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Waits, and returns whether any of the threads voted true.
FASTGEMM_DEVICE bool barrier_any(int barrier, int threads, bool vote) {
  std::uint32_t any = vote ? 1 : 0;
  asm volatile(
      "{ .reg .pred vote; setp.ne.u32 vote, %0, 0;\n"
      "  bar.red.or.pred vote, %1, %2, vote; selp.u32 %0, 1, 0, vote; }"
      : "+r"(any)
      : "r"(barrier), "r"(threads)
      : "memory");
  return warp_any(any != 0);  // or the compiler would not know that the warp agrees
}

}  // namespace fastgemm::ptx
