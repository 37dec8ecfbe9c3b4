// Scratch memory that is allocated and freed in a stream's order.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <mutex>

namespace fastgemm {

// A pool of our own, so that the program's default pool keeps its settings. It keeps `kept_bytes`
// between calls. Null if the card has no pools, as a fractional vGPU has not.
cudaMemPool_t create_pool(int ordinal, std::uint64_t kept_bytes);

// Null if the card is full.
void* allocate_from(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream);

class WorkspacePool {
 public:
  explicit WorkspacePool(cudaMemPool_t pool) : pool_(pool) {}

  // `context` is the id of the current one. Returns null if the card is full.
  void* allocate(std::size_t bytes, cudaStream_t stream, std::uint64_t context);
  void release(void* memory, cudaStream_t stream, std::uint64_t context) noexcept;

 private:
  // The driver hangs when a thread exits with an allocation pending on cudaStreamPerThread. So for
  // that stream, one of these allocates and frees, and events keep the two in order.
  struct SideStream {
    std::mutex mutex;
    std::uint64_t context = 0;
    cudaStream_t stream = nullptr;
    cudaEvent_t event = nullptr;

    void prepare_in(std::uint64_t current);
    void order(cudaStream_t first, cudaStream_t second) const;
  };

  SideStream* side_stream_for(cudaStream_t stream);

  cudaMemPool_t pool_;
  std::array<SideStream, 32> side_streams_;
};

}  // namespace fastgemm
