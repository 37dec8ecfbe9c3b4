// Makes two consumer warpgroups issue their products in turns. Left alone, they share the tensor
// cores evenly, finish together, and then both leave them idle while they add and split.
#pragma once

#include "kernels/ptx/named_barrier.cuh"
#include "kernels/wgmma/ring.cuh"

namespace fastgemm {

// Uses two named barriers. `warp` counts the consumers.
template <int kFirstBarrier>
struct WarpgroupTurns {
  static FASTGEMM_DEVICE void start(int warp) {
    if (warp >= kWarpsPerGroup) release(warp);
  }
  static FASTGEMM_DEVICE void take(int warp) {
    ptx::barrier_sync(kFirstBarrier + warp / kWarpsPerGroup, 2 * kGroupThreads);
  }
  static FASTGEMM_DEVICE void release(int warp) {
    ptx::barrier_arrive(kFirstBarrier + 1 - warp / kWarpsPerGroup, 2 * kGroupThreads);
  }
};

}  // namespace fastgemm
