// Workspace that belongs to a CUDA graph, and lasts until the graph and all made from it are gone.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

namespace fastgemm {

class GraphMemory {
 public:
  // Calls that one thread captures on one stream run in turn, and so share a block. Null if the
  // card is full, or if graphs would hold more than a sixteenth of it.
  void* allocate(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream);

  // CUDA says that a graph is gone from a thread that may not call it, so freeing waits until this.
  void free_unused();

 private:
  struct Block {
    GraphMemory* owner;
    unsigned long long capture;
    cudaStream_t stream;
    std::thread::id thread;
    std::size_t bytes;
    void* memory;
    std::atomic<bool> is_unused{false};
  };

  static void mark_unused(void* block);

  std::mutex mutex_;
  std::list<Block> blocks_;
  std::atomic<bool> any_unused_{false};
};

}  // namespace fastgemm
