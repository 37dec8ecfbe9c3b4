// All that the planner knows about a card: what the driver reports, how fast its instructions are,
// and the cost model's constants for it.
#pragma once

#include "plan/costs.h"
#include "plan/device_info.h"

namespace fastgemm {

// Multiply-adds per cycle and multiprocessor. 0 for an instruction that the card lacks.
struct Rates {
  double fma;
  double mma;  // of FP16 with FP32 sums, through mma.sync or WMMA
  double fma64;
  double mma64;
  double wgmma;  // of FP16

  bool operator==(const Rates&) const = default;
};

// An H100's or H200's. The constants were fitted with these.
inline constexpr Rates kHopperRates{128, 1200, 64, 128, 2048};

struct CardProfile {
  DeviceInfo info;
  Rates rates;
  Costs costs;
  bool is_fitted;  // on this kind of card
};

// At the peak rate of its instructions, in products of its own inputs.
double multiply_adds_per_cycle(const KernelSpec& spec, const Rates& rates);

// If not, its rates have to be measured.
bool is_known_card(const DeviceInfo& card);

// Rounds measured rates to powers of two, as hardware has them, so that plans repeat. It also
// infers that of wgmma.
Rates rounded_rates(Rates measured, const DeviceInfo& card);

CardProfile profile_of(const DeviceInfo& card, const Rates& rates = kHopperRates);

}  // namespace fastgemm
