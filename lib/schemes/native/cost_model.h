// Estimates how long a plan takes, from waves of tiles, bytes moved and launches.
//
// The formula is the same for every GPU, and scales with its clock, size and peak rates. Its
// constants were fitted on Hopper by lib/tools/fit, which writes fitted_costs.h.
#pragma once

#include "plan/gpu_profile.h"
#include "plan/plan.h"

namespace fastgemm {

// A call takes as long as its kernels on the GPU, or as long as the CPU needs to queue them.
struct Microseconds {
  double on_gpu;
  double on_cpu;

  double in_all() const;
};

// For one part.
Microseconds modelled_time(const Problem& part, const Plan& plan, const GpuProfile& gpu);

// Of passes over memory that a scheme makes before and after another's product.
double modelled_passes(int passes, double bytes_moved, const GpuProfile& gpu);

}  // namespace fastgemm
