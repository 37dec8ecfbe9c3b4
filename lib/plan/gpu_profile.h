// All that the planner knows about a GPU: what the driver reports, how fast its instructions are,
// and the cost model's constants for it.
#pragma once

#include "kernels/device_info.h"
#include "plan/costs.h"

namespace fastgemm {

// An H100's or H200's. The constants were fitted with these.
inline constexpr Rates kHopperRates{128, 1200, 64, 128, 2048};

struct GpuProfile {
  DeviceInfo info;
  Rates rates;
  Costs costs;
  bool is_fitted;  // on this kind of GPU
};

// If not, its rates have to be measured.
bool is_known_gpu(const DeviceInfo& gpu);

// Rounds measured rates to powers of two, as hardware has them, so that plans repeat. It also
// infers that of wgmma.
Rates rounded_rates(Rates measured, const DeviceInfo& gpu);

GpuProfile profile_of(const DeviceInfo& gpu, const Rates& rates = kHopperRates);

}  // namespace fastgemm
