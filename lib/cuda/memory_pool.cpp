#include "cuda/memory_pool.h"

#include <cuda.h>

#include <algorithm>
#include <array>

#include "core/scopes.h"
#include "core/stack.h"
#include "kernels/cuda_check.h"

namespace fastgemm {
namespace {

// The driver hangs if a thread exits while its cudaStreamPerThread has a free pending, or waits for
// one on another stream. So such a thread first waits for its stream, in each context that it used.
// A thread_local's destructor runs before the driver's own clean-up.
class WaitAtThreadExit {
 public:
  WaitAtThreadExit() = default;
  WaitAtThreadExit(const WaitAtThreadExit&) = delete;
  WaitAtThreadExit& operator=(const WaitAtThreadExit&) = delete;

  ~WaitAtThreadExit() {
    has_run = true;
    const CallScope scope;
    with_large_stack([&] {
      CUcontext before = nullptr;
      get_context_(&before);
      for (const Used& used : used_) {
        unsigned long long id = 0;
        const bool is_alive =
            used.context != nullptr && get_id_(used.context, &id) == CUDA_SUCCESS && id == used.id;
        if (is_alive && set_context_(used.context) == CUDA_SUCCESS)
          synchronize_(CU_STREAM_PER_THREAD);
      }
      set_context_(before);
    });
  }

  // Returns false if the current context cannot be remembered.
  bool add_current_context() {
    Used current{};
    get_context_(&current.context);
    get_id_(current.context, &current.id);
    const auto place = std::ranges::find_if(used_, [&](const Used& used) {
      return used.context == nullptr || used.context == current.context;
    });
    if (place != used_.end()) *place = current;
    return place != used_.end();
  }

  static thread_local inline bool has_run = false;

 private:
  struct Used {
    CUcontext context;
    unsigned long long id;
  };

  std::array<Used, 8> used_{};
  decltype(cuCtxGetCurrent)* get_context_ =
      driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set_context_ =
      driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  decltype(cuCtxGetId)* get_id_ = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  decltype(cuStreamSynchronize)* synchronize_ =
      driver_function<decltype(cuStreamSynchronize)>("cuStreamSynchronize");
};

bool will_wait_at_exit() noexcept {
  try {
    if (WaitAtThreadExit::has_run) return false;
    thread_local WaitAtThreadExit wait;
    return wait.add_current_context();
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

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

void free_in_order(void* memory, cudaStream_t stream) noexcept {
  cudaFreeAsync(memory, stream);
  if (stream != cudaStreamPerThread || will_wait_at_exit()) return;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaStreamIsCapturing(stream, &capture);
  if (capture == cudaStreamCaptureStatusNone) cudaStreamSynchronize(stream);
}

}  // namespace fastgemm
