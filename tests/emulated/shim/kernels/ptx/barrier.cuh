// Stands in for lib/kernels/ptx/barrier.cuh.
#pragma once

#include "emulated/mbarrier.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

struct Barrier : emulation::Mbarrier {
  static void publish() { emulation::current_block().has_unpublished_mbarriers = false; }

  void arrive_expecting(int bytes) { arrive(bytes); }
  void arrive_in_block(int rank) { twin_in(emulation::block_of_cluster(rank)).arrive(0); }
};

}  // namespace fastgemm::ptx
