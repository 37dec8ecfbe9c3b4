#include "cuda/workspace_pool.h"

#include "kernels/cuda_check.h"

namespace fastgemm {

cudaMemPool_t create_pool(int ordinal, std::uint64_t kept_bytes) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  int has_pools = 0;
  cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal);
  if (has_pools == 0) return nullptr;
  cudaMemPool_t pool = nullptr;
  const cudaError_t result = cudaMemPoolCreate(&pool, &properties);
  if (result == cudaErrorNotSupported) return nullptr;
  check_cuda(result, "create a memory pool");
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
             "configure the memory pool");
  // Otherwise the pool may make one stream wait for another, to reuse its memory.
  int allowed = 0;
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &allowed),
             "configure the memory pool");
  return pool;
}

void* allocate_from(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream) {
  void* memory = nullptr;
  const cudaError_t result = cudaMallocFromPoolAsync(&memory, bytes, pool, stream);
  if (result == cudaErrorMemoryAllocation) return nullptr;
  check_cuda(result, "allocate device memory");
  return memory;
}

// What another context made may have died with it, so it is left alone.
void WorkspacePool::SideStream::prepare_in(std::uint64_t current) {
  if (context == current) return;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  context = current;
}

void WorkspacePool::SideStream::order(cudaStream_t first, cudaStream_t second) const {
  check_cuda(cudaEventRecord(event, first), "record an event");
  check_cuda(cudaStreamWaitEvent(second, event), "order two streams");
}

// Null if the stream needs none. During a capture, allocating only adds a node to the graph.
WorkspacePool::SideStream* WorkspacePool::side_stream_for(cudaStream_t stream) {
  if (stream != cudaStreamPerThread) return nullptr;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  cudaStreamIsCapturing(stream, &capture);
  if (capture != cudaStreamCaptureStatusNone) return nullptr;
  cudaStreamGetId(stream, &id);
  return &side_streams_[id % side_streams_.size()];
}

void* WorkspacePool::allocate(std::size_t bytes, cudaStream_t stream, std::uint64_t context) {
  SideStream* const side = side_stream_for(stream);
  if (side == nullptr) return allocate_from(pool_, bytes, stream);
  const std::lock_guard lock(side->mutex);
  side->prepare_in(context);
  void* const memory = allocate_from(pool_, bytes, side->stream);
  side->order(side->stream, stream);
  return memory;
}

void WorkspacePool::release(void* memory, cudaStream_t stream, std::uint64_t context) noexcept {
  try {
    SideStream* const side = side_stream_for(stream);
    if (side == nullptr) return static_cast<void>(cudaFreeAsync(memory, stream));
    const std::lock_guard lock(side->mutex);
    side->prepare_in(context);
    side->order(stream, side->stream);
    cudaFreeAsync(memory, side->stream);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the context has failed
  }
}

}  // namespace fastgemm
