// Queues kernels on a stream. Plain C++, so that code without CUDA headers can use it.
#pragma once

#include <atomic>
#include <cstdint>

#include "kernels/device_info.h"

namespace fastgemm {

struct Queue {
  void* stream;
  const DeviceInfo* device;
  std::uint64_t context_id;  // of the current CUDA context; never 0, and new after a device reset
  bool is_captured = false;  // in a graph
  bool only_loads = false;   // kernels, so that a later launch cannot fail for want of memory
};

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
  int cluster = 1;
};

// Enough blocks to fill the GPU, for kernels that loop over their work.
inline std::int64_t blocks_to_fill(const Queue& queue, std::int64_t wanted,
                                   int per_multiprocessor) {
  const std::int64_t most = std::int64_t{queue.device->multiprocessors} * per_multiprocessor;
  return wanted < most ? wanted : most;
}

// What every kernel takes one of. `prepared_in` remembers the context in which the kernel was last
// granted its shared memory.
struct KernelHandle {
  const void* function;
  void (*call_on_cpu)(const void* args);  // set only by the emulation
  std::atomic<std::uint64_t> prepared_in;
};

// Throws an Error if the launch is refused.
void launch_kernel(KernelHandle& kernel, const Queue& queue, const Grid& grid, const void* args);

template <auto kKernel, class Args>
void launch(const Queue& queue, const Grid& grid, const Args& args) {
#ifdef __CUDACC__
  static KernelHandle kernel{reinterpret_cast<const void*>(kKernel), nullptr, 0};
#else
  static KernelHandle kernel{
      nullptr, [](const void* erased) { kKernel(*static_cast<const Args*>(erased)); }, 0};
#endif
  launch_kernel(kernel, queue, grid, &args);
}

}  // namespace fastgemm
