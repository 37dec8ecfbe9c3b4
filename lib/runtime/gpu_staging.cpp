#include "runtime/gpu_staging.h"

namespace fastgemm {

StagingLock GpuStaging::lock() {
  std::unique_lock lock(mutex_);
  idle_rounds_ = 0;
  // Only a pool's memory can be given back without the caller's context.
  if (buffers_.device().scratch_api() != nullptr) idle_thread_.wake();
  return {std::move(lock), buffers_};
}

bool GpuStaging::drop_if_idle() {
  constexpr int kRoundsOfRest = 10;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || ++idle_rounds_ < kRoundsOfRest) return true;
  buffers_.release_idle_arena();
  return false;
}

}  // namespace fastgemm
