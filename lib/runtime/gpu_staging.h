// A GPU's buffers for the calls that are staged on the program's own threads.
#pragma once

#include <mutex>

#include "scratch/idle_thread.h"
#include "staging/buffers.h"

namespace fastgemm {

// For one call at a time.
struct StagingLock {
  std::unique_lock<std::mutex> lock;
  StagingBuffers& buffers;
};

// Their memory on the GPU goes back after a second of rest.
class GpuStaging {
 public:
  GpuStaging(Device& device, const StagingLimits& limits) : buffers_(device, limits) {}

  // Waits for other threads' calls.
  StagingLock lock();

 private:
  bool drop_if_idle();

  std::mutex mutex_;
  StagingBuffers buffers_;
  int idle_rounds_ = 0;  // of the idle thread
  IdleThread idle_thread_{[this] { return drop_if_idle(); }};
};

}  // namespace fastgemm
