// Stands in for lib/kernels/ptx/integer_wgmma.cuh.
#pragma once

#include "kernels/ptx/wgmma.cuh"

namespace fastgemm::ptx {

inline void wgmma_bytes(std::uint32_t (&sums)[128], std::uint64_t a, std::uint64_t b) {
  wgmma<std::uint8_t>(sums, a, b, true);
}

}  // namespace fastgemm::ptx
