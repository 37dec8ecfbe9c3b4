// All that the planner knows about a card: what the driver reports, how fast its instructions are,
// and the cost model's constants for it.
#pragma once

#include "kernels/device_info.h"
#include "plan/costs.h"

namespace fastgemm {

// An H100's or H200's. The constants were fitted with these.
inline constexpr Rates kHopperRates{128, 1200, 64, 128, 2048};

struct CardProfile {
  DeviceInfo info;
  Rates rates;
  Costs costs;
  bool is_fitted;  // on this kind of card
};

// If not, its rates have to be measured.
bool is_known_card(const DeviceInfo& card);

// Rounds measured rates to powers of two, as hardware has them, so that plans repeat. It also
// infers that of wgmma.
Rates rounded_rates(Rates measured, const DeviceInfo& card);

CardProfile profile_of(const DeviceInfo& card, const Rates& rates = kHopperRates);

}  // namespace fastgemm
