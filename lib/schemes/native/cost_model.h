// Estimates how long a plan takes, from waves of tiles, bytes moved and launches.
//
// The formula is the same for every card, and scales with its clock, size and peak rates. Its
// constants were fitted on Hopper by lib/tools/fit, which writes fitted_costs.h.
#pragma once

#include "plan/card_profile.h"
#include "plan/plan.h"

namespace fastgemm {

// A call takes as long as its kernels on the card, or as long as the CPU needs to queue them.
struct Microseconds {
  double on_card;
  double on_cpu;

  double in_all() const;
};

// For one part.
Microseconds modelled_time(const Problem& part, const Plan& plan, const CardProfile& card);

// Of passes over memory that a scheme makes before and after another's product.
double modelled_passes(int passes, double bytes_moved, const CardProfile& card);

}  // namespace fastgemm
