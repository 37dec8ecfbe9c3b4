// Estimates how long a plan takes, from waves of tiles, bytes moved and launches.
#pragma once

#include "plan/device_info.h"
#include "plan/plan.h"

namespace fastgemm {

// For one panel.
double modelled_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device);

}  // namespace fastgemm
