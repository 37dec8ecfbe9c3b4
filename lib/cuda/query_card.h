// Asks the driver what the planner needs to know about a card.
#pragma once

#include "kernels/cuda_check.h"
#include "kernels/device_info.h"

namespace fastgemm {

// Takes the library to have machine code for the card.
inline DeviceInfo query_card(int ordinal) {
  cudaDeviceProp card{};
  check_cuda(cudaGetDeviceProperties(&card, ordinal), "query the card");
  const auto gigahertz = [&](cudaDeviceAttr attribute) {
    int kilohertz = 0;
    check_cuda(cudaDeviceGetAttribute(&kilohertz, attribute, ordinal), "query the card's clocks");
    return kilohertz > 0 ? kilohertz * 1e-6 : 1.0;  // some integrated cards report none
  };
  return {.name = card.name,
          .sm = 10 * card.major + card.minor,
          .multiprocessors = card.multiProcessorCount,
          .shared_bytes = static_cast<int>(card.sharedMemPerBlockOptin),
          .clock_ghz = gigahertz(cudaDevAttrClockRate),
          .memory_gb_per_s = 2 * gigahertz(cudaDevAttrMemoryClockRate) * card.memoryBusWidth / 8,
          .sm90_features = card.major >= 9};
}

}  // namespace fastgemm
