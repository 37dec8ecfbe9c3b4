// The real ScratchApi.
#pragma once

#include <cuda.h>

#include "cuda/scratch_api.h"
#include "kernels/cuda_check.h"

namespace fastgemm {

class CudaScratch final : public ScratchApi {
 public:
  explicit CudaScratch(int ordinal) : ordinal_(ordinal) {}

  std::uint64_t stream_id(Stream stream) override;
  Pool create_pool() override;
  void* allocate_in_order(Pool pool, std::size_t bytes, Stream stream) override;
  void release_in_order(void* memory, Stream stream) noexcept override;
  void* allocate_now(Pool pool, std::size_t bytes) override;
  Capture capture_of(Stream stream) override;
  std::vector<GraphNode> dependencies_of(GraphNode node) override;
  void notify_when_graph_is_gone(Stream stream, void (*notify)(void*), void* argument) override;
  void release_now(void* memory) noexcept override;
  std::size_t trim(Pool pool) noexcept override;
  bool has_finished(const Context& context, Event event) noexcept override;
  void destroy_event(const Context& context, Event event) noexcept override;

 private:
  class RelaxedCapture;
  bool is_alive(const Context& context) const;

  int ordinal_;
  // The CUDA runtime's own functions would give a thread a context, or revive one after a reset.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#define FASTGEMM_FROM_DRIVER(name) \
  decltype(::name)* name##_ = driver_function<decltype(::name)>(#name)
  // NOLINTEND(bugprone-macro-parentheses)
  FASTGEMM_FROM_DRIVER(cuCtxGetId);
  FASTGEMM_FROM_DRIVER(cuEventDestroy);
  FASTGEMM_FROM_DRIVER(cuEventQuery);
  FASTGEMM_FROM_DRIVER(cuEventSynchronize);
  FASTGEMM_FROM_DRIVER(cuMemFree);
  FASTGEMM_FROM_DRIVER(cuMemPoolGetAttribute);
  FASTGEMM_FROM_DRIVER(cuMemPoolTrimTo);
  FASTGEMM_FROM_DRIVER(cuThreadExchangeStreamCaptureMode);
#undef FASTGEMM_FROM_DRIVER
};

}  // namespace fastgemm
