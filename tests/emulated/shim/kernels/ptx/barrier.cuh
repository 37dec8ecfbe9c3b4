// Stands in for lib/kernels/ptx/barrier.cuh.
#pragma once

#include "emulated/garbage.h"
#include "emulated/mbarrier.h"
#include "emulated/shared_memory.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

struct Barrier : emulation::Mbarrier {
  static void publish() { emulation::current_block().has_unpublished_mbarriers = false; }

  void arrive_expecting(int bytes) { arrive(bytes); }
  void arrive_in_block(int rank) { twin_in(emulation::block_of_cluster(rank)).arrive(0); }

  void send_to_block(int rank, void* to, const float* values) {
    emulation::Block& block = emulation::block_of_cluster(rank);
    Mbarrier& twin = twin_in(block);
    std::array<std::byte, 16> bytes{};
    std::memcpy(bytes.data(), values, sizeof bytes);
    const std::uint32_t address = emulation::shared_address_of(to);
    emulation::write_vector(block, address, emulation::kGarbageVector);
    ++block.transfers;
    emulation::defer(twin.signal(), [=, &block, &twin] {
      emulation::write_vector(block, address, bytes);
      --block.transfers;
      twin.deliver(sizeof bytes);
    });
  }
};

}  // namespace fastgemm::ptx
