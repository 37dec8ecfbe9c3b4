// A block's shared memory, which starts out as poison.
//
// TMA and wgmma reach it through the "async proxy", which need not see what threads have written
// until they fence. So it has a second copy, which a proxy fence brings up to date.
#pragma once

#include <cstring>

#include "emulated/machine.h"

namespace fastgemm::emulation {

// The address of the first byte. On the GPU, the driver keeps those below it.
inline constexpr std::uint32_t kFirstSharedAddress = 1024;

void allocate_shared_memory();
void check_shared_memory_guards();

// Another block's, or this one's. It must not have ended.
Block& block_of_cluster(int rank);

std::uint32_t shared_address_of(const void* pointer);

// Lanes fence one by one, so this is called when all have had their turn.
inline void apply_proxy_fence(Block& block) {
  if (!block.has_proxy_fence) return;
  block.has_proxy_fence = false;
  std::memcpy(block.async_shared, block.shared,
              static_cast<std::size_t>(machine.grid->shared_bytes));
}

// In every 128 bytes, the vectors of 16 are permuted by the address's next bits. `span` is the
// swizzle's width in bytes; 16 means none.
constexpr std::uint32_t swizzled(std::uint32_t address, std::uint32_t span) {
  return address ^ (address >> 3 & (span - 16));
}

// An asynchronous instruction may read a vector at any time from its start to its end. So the
// second call spoils the bytes that the first one got, unless the threads see the same ones there.
VectorRead start_reading(Block& block, std::uint32_t address);
void finish_reading(const Block& block, VectorRead& read);

void write_vector(Block& block, std::uint32_t address, const std::array<std::byte, 16>& bytes);

}  // namespace fastgemm::emulation
