// What docs/internals/kernels.md measures besides the library's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace fastgemm::ladder {

struct Rung {
  const char* name;
  double work;  // operations or bytes
  std::function<void()> launch;
};

std::vector<Rung> first_steps(const float* a, const float* b, float* c, unsigned side);

// `sink` is any float on the GPU.
std::vector<Rung> instruction_peaks(const cudaDeviceProp& gpu, float* sink);
Rung memory_peak(const float* data, std::int64_t count, float* sink);

}  // namespace fastgemm::ladder
