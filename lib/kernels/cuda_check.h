// Turns CUDA's return codes into Errors.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "core/error.h"

namespace fastgemm {

inline void check_cuda(cudaError_t code, const char* action) {
  if (code == cudaSuccess) return;
  throw Error(code == cudaErrorMemoryAllocation ? FASTGEMM_OUT_OF_MEMORY : FASTGEMM_DEVICE_ERROR,
              std::string("could not ") + action + ": " + cudaGetErrorString(code));
}

// The library is not linked to the driver, so that it loads on machines without one.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kDriverApiVersion = 12000;
  void* function = nullptr;
  check_cuda(
      cudaGetDriverEntryPointByVersion(name, &function, kDriverApiVersion, cudaEnableDefault),
      "reach the driver");
  if (function == nullptr) {
    throw Error(FASTGEMM_DEVICE_ERROR, std::string("the driver has no ") + name);
  }
  return reinterpret_cast<Function*>(function);
}

}  // namespace fastgemm
