// Asks the driver what the planner needs to know about a GPU.
#pragma once

#include "kernels/cuda_check.h"
#include "kernels/device_info.h"

namespace fastgemm {

// Takes the library to have machine code for the GPU.
inline DeviceInfo query_gpu(int ordinal) {
  cudaDeviceProp gpu{};
  check_cuda(cudaGetDeviceProperties(&gpu, ordinal), "query the GPU");
  const auto gigahertz = [&](cudaDeviceAttr attribute) {
    int kilohertz = 0;
    check_cuda(cudaDeviceGetAttribute(&kilohertz, attribute, ordinal), "query the GPU's clocks");
    return kilohertz > 0 ? kilohertz * 1e-6 : 1.0;  // some integrated GPUs report none
  };
  return {.name = gpu.name,
          .sm = 10 * gpu.major + gpu.minor,
          .multiprocessors = gpu.multiProcessorCount,
          .shared_bytes = static_cast<int>(gpu.sharedMemPerBlockOptin),
          .clock_ghz = gigahertz(cudaDevAttrClockRate),
          .memory_gb_per_s = 2 * gigahertz(cudaDevAttrMemoryClockRate) * gpu.memoryBusWidth / 8,
          .sm90_features = gpu.major >= 9};
}

}  // namespace fastgemm
