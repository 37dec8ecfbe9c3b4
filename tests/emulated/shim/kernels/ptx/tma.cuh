// Stands in for lib/kernels/ptx/tma.cuh.
#pragma once

#include "emulated/tma.h"
#include "emulated/warp_matrices.h"
#include "kernels/ptx/barrier.cuh"
#include "kernels/wgmma/tensor_map.h"

namespace fastgemm::ptx {

using BoxCorner = emulation::Corner;

// The last lane, so that the others run first where a barrier between them is missing.
inline bool elect_one_lane() {
  __syncwarp();
  return threadIdx.x % kWarpSize == kWarpSize - 1;
}

inline void prefetch_map(const TensorMap& /*map*/) {}

inline void load_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived,
                     bool /*evicts*/) {
  emulation::load_box(to, &map, at, arrived, emulation::current_thread().rank);
}

inline void multicast_box(void* to, const TensorMap& map, BoxCorner at, Barrier& arrived,
                          bool /*evicts*/) {
  for (const int rank : {0, 1}) emulation::load_box(to, &map, at, arrived, rank);
}

inline void fence_proxy_async() { emulation::current_block().has_proxy_fence = true; }

inline void store_box(const TensorMap& map, BoxCorner at, const void* from, bool /*evicts*/) {
  emulation::store_box(&map, at, from);
}

template <int kPending>
void wait_for_stores() {
  emulation::wait_for_stores(kPending);
}

inline void store_matrices(void* row, const std::uint32_t* from) {
  emulation::store_matrices(row, from);
}

}  // namespace fastgemm::ptx
