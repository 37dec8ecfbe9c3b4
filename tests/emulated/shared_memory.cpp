#include "emulated/shared_memory.h"

#include "emulated/garbage.h"

namespace fastgemm::emulation {
namespace {

constexpr int kMostBytes = 227 * 1024;
constexpr int kGuardBytes = 16 * 1024;
constexpr std::size_t kMostBlocks = 8;

struct alignas(1024) Storage {
  std::byte shared[kMostBytes + kGuardBytes];
  std::byte async_shared[kMostBytes];
};
std::array<Storage, kMostBlocks> storage;

std::uint32_t offset_of_vector(std::uint32_t address) {
  const std::uint32_t offset = address - kFirstSharedAddress;
  require(offset < static_cast<std::uint32_t>(current_grid().shared_bytes),
          "TMA or wgmma reached outside the block's shared memory");
  return offset;
}

}  // namespace

void allocate_shared_memory() {
  require(current_grid().shared_bytes <= kMostBytes, "a block asks for too much shared memory");
  const auto bytes = static_cast<std::size_t>(current_grid().shared_bytes);
  for (std::size_t rank = 0; rank < machine.blocks.size(); ++rank) {
    Block& block = machine.blocks[rank];
    block.shared = storage.at(rank).shared;
    block.async_shared = storage.at(rank).async_shared;
    std::memset(block.shared, kPoison, bytes + kGuardBytes);
    std::memset(block.async_shared, kPoison, bytes);
  }
}

void check_shared_memory_guards() {
  static const std::vector untouched(kGuardBytes, std::byte{kPoison});
  for (const Block& block : machine.blocks) {
    require(
        std::memcmp(block.shared + current_grid().shared_bytes, untouched.data(), kGuardBytes) == 0,
        "a kernel wrote past its shared memory");
  }
}

Block& block_of_cluster(int rank) {
  require(rank >= 0 && rank < current_grid().cluster, "the cluster has no such block");
  Block& block = machine.blocks[rank];
  require(block.barrier.expected != 0, "a block was reached after it had ended");
  return block;
}

std::uint32_t shared_address_of(const void* pointer) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(pointer) -
                                reinterpret_cast<std::uintptr_t>(current_block().shared);
  require(offset <= static_cast<std::uintptr_t>(current_grid().shared_bytes),
          "a pointer is not in the block's shared memory");
  return kFirstSharedAddress + static_cast<std::uint32_t>(offset);
}

VectorRead start_reading(Block& block, std::uint32_t address) {
  apply_proxy_fence(block);
  VectorRead read{{}, address};
  std::memcpy(read.bytes.data(), block.async_shared + offset_of_vector(address), sizeof read.bytes);
  return read;
}

void finish_reading(const Block& block, VectorRead& read) {
  const std::byte* const now = block.shared + (read.address - kFirstSharedAddress);
  if (std::memcmp(now, read.bytes.data(), sizeof read.bytes) != 0) read.bytes = kGarbageVector;
}

void write_vector(Block& block, std::uint32_t address, const std::array<std::byte, 16>& bytes) {
  const std::uint32_t offset = offset_of_vector(address);
  for (std::byte* memory : {block.shared, block.async_shared})
    std::memcpy(memory + offset, bytes.data(), sizeof bytes);
}

}  // namespace fastgemm::emulation
