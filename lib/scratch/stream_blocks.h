// Scratch memory for calls that are queued on streams.
//
// A block serves one stream, whose order keeps its calls apart. An event marks the end of its last
// call, and the block passes to another stream only behind that event.
#pragma once

#include <chrono>
#include <list>

#include "cuda/scratch_api.h"
#include "scratch/demand.h"

namespace fastgemm {

// Not for several threads at once, except for `finish`.
class StreamBlocks {
 public:
  using Clock = std::chrono::steady_clock;

  struct Block {
    std::size_t bytes = 0;
    // A large block has a pool of its own, and lies in it between calls, where the driver can take
    // it back for the program. That costs a call 3 us, so a small block stays allocated.
    Pool pool = nullptr;
    void* memory = nullptr;
    Context context{};
    std::uint64_t stream_id = 0;
    Event event = nullptr;
    bool is_lent = false;       // to a thread that is queueing a call
    bool is_tracked = true;     // the event is behind all of its calls
    bool has_finished = false;  // as last seen
    std::size_t most_wanted = 0;
    Clock::time_point last_used{};
    Clock::time_point last_filled{};  // by a call that wanted over half of it
  };

  // A block, or else why there is none.
  struct Answer {
    Block* block = nullptr;
    bool must_wait = false;     // for another thread to give a block back
    std::size_t available = 0;  // to a plan that needs less
  };

  // The most that small blocks take together. They are never given back to the driver.
  static constexpr std::size_t small_bytes(std::size_t cap) {
    return std::min(kPoolGranule, cap / 8);
  }

  StreamBlocks(Device& device, ScratchApi& api) : device_(device), api_(api) {}

  // Lends a block with at least the least that the demand needs. All blocks together stay within
  // `small` and `large`.
  Answer take(const Demand& demand, Stream stream, std::size_t small, std::size_t large);
  // After the call is queued. The caller then clears `is_lent`.
  void finish(Block& block, Stream stream) noexcept;

  bool has_block_for(const Demand& demand, Stream stream) const;
  std::size_t large_bytes() const;
  // Waits for the GPU, if it must. Returns false if only lent blocks are left to drop.
  bool shrink_to(std::size_t large);
  // Gives large blocks that have rested back to the driver. Returns whether any is left.
  bool drop_idle() noexcept;

 private:
  struct Caller {
    Stream stream;
    Context context;
    std::uint64_t stream_id;

    bool owns(const Block& block) const {
      return block.context.id == context.id && block.stream_id == stream_id;
    }
  };

  Block* choose_small(std::size_t wanted, const Caller& caller, std::size_t limit);
  Answer choose_large(const Demand& demand, const Caller& caller, std::size_t limit);
  std::size_t affordable(const Demand& demand, std::size_t target, std::size_t limit);
  Block& add_large(std::size_t bytes, const Caller& caller, std::size_t limit);
  void hand_over(Block& block, const Caller& caller);
  bool see_if_finished(Block& block) noexcept;
  template <class Condition>
  void drop_if(std::list<Block>& blocks, const Condition& condition) noexcept;

  Device& device_;
  ScratchApi& api_;
  std::list<Block> small_;
  std::list<Block> large_;
  std::list<Block> dropped_;  // for their pools, which take long to make
  Pool pool_of_small_ = nullptr;
  std::size_t free_ = 0;  // on the GPU and for us to take, as last asked
};

}  // namespace fastgemm
