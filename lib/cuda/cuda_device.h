// The real Device.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "core/error.h"
#include "cuda/cuda_scratch.h"
#include "cuda/device.h"
#include "kernels/launch.h"

namespace fastgemm {

// The library has no code that this GPU can run, so trying again will not help.
class NoKernelsError : public Error {
  using Error::Error;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal);

  const GpuProfile& profile() const override { return profile_; }
  ThreadState enter() override;
  void leave(const ThreadState& before) noexcept override;
  Context context() override;
  void adopt(const Context& context) override;
  void* allocate(std::size_t bytes, Stream stream) override;
  void release(void* memory, Stream stream) noexcept override;
  void release_idle(void* memory) noexcept override;
  ScratchApi* scratch_api() override { return pool_ != nullptr ? &scratch_api_ : nullptr; }
  std::size_t free_bytes() override;
  bool is_capturing(Stream stream) override;
  void* allocate_pinned(std::size_t bytes) override;
  Stream create_stream() override;
  Event create_event() override;
  void pin(void* memory, std::size_t bytes) override;
  void unpin(void* memory) noexcept override { cudaHostUnregister(memory); }
  bool is_pinned(const void* memory, std::size_t bytes) override;
  void copy(const Copy& copy, Stream stream) override;
  void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) override;
  void load(const Problem& problem, const Plan& plan, void* workspace) override;
  void store(const Problem& problem, const Output& sums, Stream stream) override;
  void synchronize(Stream stream) override;
  int judge(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
            Stream stream) override;
  double seconds_for(Stream stream, FunctionRef<void> queue_work) override;
  void record(Event event, Stream stream) override;
  void wait(Stream stream, Event event) override;
  void wait_on_host(Event event) override;
  bool is_reached(Event event) override;

 private:
  void describe_gpu();
  Rates measure_rates();
  unsigned long long buffer_id(void* memory) const;
  Queue queue_for(Stream stream);

  int ordinal_;
  GpuProfile profile_;
  cudaMemPool_t pool_ = nullptr;
  CudaScratch scratch_api_{ordinal_};
  unsigned long long allocation_id_ = 0;  // with no pools, where there is one allocation at a time
  decltype(cuCtxGetCurrent)* get_context_;
  decltype(cuCtxSetCurrent)* set_context_;
  decltype(cuCtxGetDevice)* get_context_device_;
  decltype(cuCtxGetId)* get_context_id_;
  decltype(cuPointerGetAttributes)* get_pointer_attributes_;
};

}  // namespace fastgemm
