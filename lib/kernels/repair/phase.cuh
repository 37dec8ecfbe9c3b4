// Lets the blocks of one kernel finish a phase of work together before any starts the next.
//
// A barrier over the grid would hang unless all its blocks run at once, which another stream or
// process can prevent. So blocks take shares of the work as they come, and only ever wait for
// shares that a running block has taken.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

// Calls `body(share)` in one block for each of `shares`. `slot` is in shared memory.
template <class Body>
FASTGEMM_DEVICE void run_phase(PhaseCounters& counters, std::uint32_t shares, std::uint32_t& slot,
                               Body body) {
  while (true) {
    if (thread_index() == 0) slot = atomicAdd(&counters.taken, 1U);
    __syncthreads();
    const std::uint32_t share = slot;
    if (share >= shares) break;
    body(share);
    __syncthreads();
    if (thread_index() == 0) {
      __threadfence();
      atomicAdd(&counters.done, 1U);
    }
  }
  if (thread_index() == 0) {
    while (ptx::load_acquire(counters.done) < shares) {
    }
  }
  __syncthreads();
}

}  // namespace fastgemm
