// All that the planner knows about a card: what the driver reports, how fast its instructions are,
// and the cost model's constants for it.
#pragma once

#include "plan/costs.h"
#include "plan/device_info.h"

namespace fastgemm {

// Multiply-adds with FP32 sums, per cycle and multiprocessor.
struct Rates {
  double fma;
  double mma;    // of FP16, through mma.sync or WMMA
  double wgmma;  // of FP16
};

struct CardProfile {
  DeviceInfo info;
  Rates rates;
  Costs costs;
};

// Takes the rates from the card's generation, and the constants that were fitted on Hopper.
CardProfile profile_of(const DeviceInfo& card);

}  // namespace fastgemm
