// Scratch memory for calls that are captured in graphs.
//
// Nothing tells when or where a graph is replayed, so a block serves one graph until that is gone.
// In it, a call shares a block only with calls that it depends on. A graph gets no allocation node,
// which would stop it from being cloned, nested or instantiated twice.
#pragma once

#include <atomic>
#include <list>

#include "cuda/scratch_api.h"
#include "scratch/demand.h"
#include "scratch/idle_thread.h"

namespace fastgemm {

// Not for several threads at once, except for `finish`.
class GraphBlocks {
 public:
  struct Block {
    IdleThread* to_wake;
    std::uint64_t capture_id;
    std::size_t bytes = 0;
    void* memory = nullptr;
    GraphNode last_node = nullptr;  // of its latest call; null if that is not known
    bool is_lent = false;
    std::atomic<bool> is_gone{false};
  };

  // A block to share, or the size of one to add. With neither, the plan needs more than
  // `available`.
  struct Choice {
    Block* block = nullptr;
    std::size_t bytes = 0;
    std::size_t available = 0;
  };

  GraphBlocks(Device& device, ScratchApi& api, IdleThread& idle_thread)
      : device_(device), api_(api), idle_thread_(idle_thread) {}

  // All blocks together stay within `limit`.
  Choice choose(const Demand& demand, Stream stream, std::size_t limit);
  // Null if the GPU is full.
  Block* add(std::size_t bytes, Stream stream);
  // After the call is captured. The caller then clears `is_lent`.
  void finish(Block& block, Stream stream) noexcept;

  std::size_t bytes() const { return pool_bytes_; }
  void drop_gone() noexcept;

 private:
  Block* largest_before(const Capture& capture, std::size_t enough);

  Device& device_;
  ScratchApi& api_;
  IdleThread& idle_thread_;
  std::list<Block> blocks_;
  Pool pool_ = nullptr;
  std::size_t pool_bytes_ = 0;
};

}  // namespace fastgemm
