// Estimates how long a plan takes, from waves of tiles, bytes moved and launches.
//
// The formula is the same for every card, and scales with its clock, size and peak rates. Its
// constants were fitted on Hopper by fastgemm-fit, which writes fitted_costs.h.
#pragma once

#include <array>

#include "plan/device_info.h"
#include "plan/plan.h"

namespace fastgemm {

inline constexpr int kCacheLineBytes = 128;

template <class Matrix>
bool on_cache_lines(const Matrix& matrix, Element type) {
  return lines_aligned(matrix, size_of(type), kCacheLineBytes);
}

// The defaults serve a kernel that has not been fitted yet.
struct KernelCost {
  double efficiency = 0.7;  // of the family's peak rate, with the multiprocessor full
  double alone = 0.1;       // extra time, in tiles at the peak rate, until it is full
  double relief = 0.1;      // how much of a partly filled wave's idle time the busy part regains
  double tile_cycles = 800;
  double store_bytes_per_cycle = 24;  // of one multiprocessor
  double load_bytes_per_cycle = 40;
  double start_microseconds = 3;
  double memory_efficiency = 0.85;
  double edge_factor = 1.2;         // on `alone`, if some tiles stick out of C
  double skewed_load_factor = 1.3;  // for lines that do not start on a cache line
  double ragged_load_factor =
      1.3;  // for SIMT, which takes lines that do not even start on 16 bytes
  double narrow_load_cycles =
      0.3;  // for each k of an MN-major operand that is under a cache line wide
};

struct PassCost {
  double start_microseconds = 2.5;
  double memory_efficiency = 0.75;
};

struct SharedCosts {
  PassCost align;
  PassCost transpose;
  PassCost split;  // with the repair's launch
  PassCost reduce;
  double ragged_store_factor = 2;  // for a C whose lines are not aligned
  double skewed_store_factor = 1.2;
  // The CPU's time to make a call, which is what a stream of small products waits for.
  double call_microseconds = 2;
  double launch_microseconds = 2.5;
  double workspace_microseconds = 1.5;
};

struct Costs {
  SharedCosts shared;
  std::array<KernelCost, kCatalog.size()> kernels;
};

const Costs& fitted_costs();

// For one panel.
double modelled_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device,
                             const Costs& costs = fitted_costs());

}  // namespace fastgemm
