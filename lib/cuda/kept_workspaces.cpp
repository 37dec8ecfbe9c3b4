#include "cuda/kept_workspaces.h"

#include <algorithm>
#include <utility>

namespace fastgemm {

void* KeptWorkspaces::borrow(Owner owner, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  auto* const block = std::ranges::find(blocks_, owner, &Block::owner);
  if (block == blocks_.end() || block->is_lent || block->bytes < bytes) return nullptr;
  block->is_lent = true;
  return block->memory;
}

void* KeptWorkspaces::offer(Owner owner, void* memory, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  auto* block = std::ranges::find(blocks_, owner, &Block::owner);
  if (block == blocks_.end()) {
    block = std::ranges::min_element(
        blocks_, {}, [](const Block& each) { return std::pair(each.bytes, each.calls); });
    if (block->memory != nullptr) return nullptr;
    *block = {.owner = owner, .calls = 0, .memory = nullptr, .bytes = 0, .is_lent = false};
  }
  block->calls = std::min(block->calls + 1, kCallsBeforeKeeping);
  std::size_t total = bytes - block->bytes;
  for (const Block& each : blocks_) total += each.bytes;
  if (block->calls < kCallsBeforeKeeping || block->is_lent || total > kMostBytes) return nullptr;
  block->bytes = bytes;
  block->is_lent = true;
  return std::exchange(block->memory, memory);
}

bool KeptWorkspaces::give_back(void* memory) noexcept {
  const std::scoped_lock lock(mutex_);
  auto* const block = std::ranges::find_if(
      blocks_, [&](const Block& each) { return each.is_lent && each.memory == memory; });
  if (block == blocks_.end()) return false;
  block->is_lent = false;
  return true;
}

}  // namespace fastgemm
