#include "cuda/graph_memory.h"

#include <memory>

#include "cuda/memory_pool.h"
#include "kernels/cuda_check.h"

namespace fastgemm {
namespace {

// cudaMalloc and cudaFree would wait for the program's own streams.
template <class Body>
void on_idle_stream(const Body& body) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owned(stream, cudaStreamDestroy);
  body(stream);
  cudaStreamSynchronize(stream);
}

}  // namespace

void GraphMemory::mark_unused(void* block) {
  GraphMemory& owner = *static_cast<Block*>(block)->owner;
  static_cast<Block*>(block)->is_unused = true;
  owner.any_unused_ = true;
}

void* GraphMemory::allocate(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream) {
  free_unused();
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long capture = 0;
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamGetCaptureInfo(stream, &status, &capture, &graph), "find the graph");
  if (status != cudaStreamCaptureStatusActive) return nullptr;

  const std::lock_guard lock(mutex_);
  const std::thread::id thread = std::this_thread::get_id();
  std::size_t held = bytes;
  for (const Block& block : blocks_) {
    const bool is_shared =
        block.capture == capture && block.stream == stream && block.thread == thread;
    if (is_shared && block.bytes >= bytes) return block.memory;
    held += block.bytes;
  }
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "ask how much memory the card has free");
  if (held > total / 16) return nullptr;

  Block& block = blocks_.emplace_back(this, capture, stream, thread, std::size_t{0}, nullptr);
  cudaUserObject_t object = nullptr;
  check_cuda(cudaUserObjectCreate(&object, &block, mark_unused, 1, cudaUserObjectNoDestructorSync),
             "tie memory to a graph");
  const std::unique_ptr<CUuserObject_st, void (*)(cudaUserObject_t)> ours(
      object, [](cudaUserObject_t each) { cudaUserObjectRelease(each); });
  check_cuda(cudaGraphRetainUserObject(graph, object), "tie memory to a graph");
  on_idle_stream([&](cudaStream_t idle) { block.memory = allocate_from(pool, bytes, idle); });
  if (block.memory != nullptr) block.bytes = bytes;
  return block.memory;
}

void GraphMemory::free_unused() {
  if (!any_unused_ || !any_unused_.exchange(false)) return;
  const std::lock_guard lock(mutex_);
  on_idle_stream([&](cudaStream_t idle) {
    blocks_.remove_if([&](const Block& block) {
      const bool is_unused = block.is_unused;
      if (is_unused && block.memory != nullptr) free_in_order(block.memory, idle);
      return is_unused;
    });
  });
}

}  // namespace fastgemm
