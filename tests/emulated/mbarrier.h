// sm_90's barrier in shared memory. It completes a phase when all its arrivals, and all the bytes
// that they announced, are in.
#pragma once

#include "emulated/fibers.h"

namespace fastgemm::emulation {

class Mbarrier {
 public:
  void init(int arrivals) {
    signal_ = {};
    expected_ = pending_ = static_cast<std::uint64_t>(arrivals);
    bytes_ = 0;
    current_block().has_unpublished_mbarriers = true;
  }

  void arrive(int announced_bytes) {
    require_initialised();
    require(pending_ != 0, "an mbarrier got too many arrivals");
    --pending_;
    deliver(-announced_bytes);
  }

  void deliver(int bytes) {
    require_initialised();
    bytes_ -= bytes;
    if (pending_ != 0 || bytes_ != 0) return;
    pending_ = expected_;
    signal_.phase ^= 1;
  }

  void wait(int parity) {
    require_initialised();
    wait_for(signal_, static_cast<std::uint8_t>(parity & 1));
  }

  // The one at the same place in `block`, as TMA or another block reaches it.
  Mbarrier& twin_in(Block& block) {
    require(!block.has_unpublished_mbarriers, "an mbarrier's initialisation was not fenced");
    const std::ptrdiff_t offset = reinterpret_cast<std::byte*>(this) - current_block().shared;
    Mbarrier& twin = *reinterpret_cast<Mbarrier*>(block.shared + offset);
    twin.require_initialised();
    return twin;
  }

  const Signal& signal() const { return signal_; }

 private:
  void require_initialised() const {
    require(signal_.phase <= 1, "an mbarrier was used before it was initialised");
  }

  Signal signal_;
  std::uint64_t expected_ : 12;
  std::uint64_t pending_ : 12;
  std::int64_t bytes_ : 24;
};
static_assert(sizeof(Mbarrier) == sizeof(std::uint64_t));

}  // namespace fastgemm::emulation
