// Clusters of blocks that can reach each other's shared memory. Before sm_90 each block is its own.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

#if __CUDA_ARCH__ >= 900

FASTGEMM_DEVICE int cluster_size() { return static_cast<int>(__clusterSizeInBlocks()); }
FASTGEMM_DEVICE int cluster_rank() { return static_cast<int>(__clusterRelativeBlockRank()); }

// Afterwards a block sees what the others wrote to their own shared memory. To see more takes a
// slow fence, which waits for global writes too, so only threads that need it ask for it.
FASTGEMM_DEVICE void sync_cluster(bool wrote_to_other_block = false) {
  if (wrote_to_other_block) asm volatile("fence.acq_rel.cluster;" ::: "memory");
  __syncthreads();
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// The same place in the shared memory of another block of the cluster.
template <class T>
FASTGEMM_DEVICE T* in_block(T* pointer, int rank) {
  return static_cast<T*>(__cluster_map_shared_rank(pointer, static_cast<unsigned>(rank)));
}

#else

FASTGEMM_DEVICE int cluster_size() { return 1; }
FASTGEMM_DEVICE int cluster_rank() { return 0; }
FASTGEMM_DEVICE void sync_cluster(bool /*wrote_to_other_block*/ = false) { __syncthreads(); }

template <class T>
FASTGEMM_DEVICE T* in_block(T* pointer, int /*rank*/) {
  return pointer;
}

#endif

}  // namespace fastgemm::ptx
