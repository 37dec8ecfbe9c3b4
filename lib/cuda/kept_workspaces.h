// Small workspaces that stay with a stream from one call to the next. Allocating and freeing in a
// stream's order takes the CPU 5 us, which is as long as the rest of a small call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace fastgemm {

// A block is only ever used on one stream, whose order then keeps its calls apart. Nothing says
// when a stream is destroyed, so its block stays. Hence the limits, beyond which calls allocate.
class KeptWorkspaces {
 public:
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;  // in all blocks together
  static constexpr int kMostStreams = 16;
  static constexpr int kCallsBeforeKeeping = 4;  // so that short-lived streams keep nothing

  // Unlike handles, these numbers are never used again.
  struct Owner {
    std::uint64_t context_id;
    std::uint64_t stream_id;
    bool operator==(const Owner&) const = default;
  };

  // Lends the owner's block, or returns null if it has none that is idle and large enough.
  void* borrow(Owner owner, std::size_t bytes);

  // Offers `memory`, which was just allocated on the owner's stream and is in use. If it is kept,
  // this returns the smaller block that it replaces, if any, for the caller to free on that stream.
  void* offer(Owner owner, void* memory, std::size_t bytes);

  // Returns false if `memory` is not a kept block, and so must be freed.
  bool give_back(void* memory) noexcept;

 private:
  struct Block {
    Owner owner;
    int calls;
    void* memory;
    std::size_t bytes;
    bool is_lent;
  };

  std::mutex mutex_;
  std::array<Block, kMostStreams> blocks_{};
};

}  // namespace fastgemm
