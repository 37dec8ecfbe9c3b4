// Stands in for lib/kernels/ptx/cluster.cuh.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

inline int cluster_size() { return emulation::current_grid().cluster; }
inline int cluster_rank() { return emulation::current_thread().rank; }
inline void sync_cluster(bool /*wrote_to_other_block*/ = false) {
  emulation::synchronize(emulation::Scope::cluster);
}

template <class T>
T* in_block(T* pointer, int rank) {
  const std::ptrdiff_t offset = reinterpret_cast<const std::byte*>(pointer) - shared_memory();
  return reinterpret_cast<T*>(emulation::machine.blocks.at(rank).shared + offset);
}

}  // namespace fastgemm::ptx
