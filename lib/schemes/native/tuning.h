// The choices within one kernel that follow from rules, not from the cost model.
#pragma once

#include "kernels/device_info.h"
#include "plan/plan.h"

namespace fastgemm {

// Whether the SIMT kernel's tile has so many sums that their totals are kept in memory.
constexpr bool has_large_simt_tile(const KernelSpec& spec) {
  return spec.family == Family::simt && spec.tile_m * spec.tile_n > 64 * 64;
}

// `plan` has its kernel, its orientation and its slices. `part` is what runs at once.
Tuning tune(const Problem& part, const Plan& plan, const DeviceInfo& device);

// Two of those choices, which the cost model needs too.
int sum_length_for(const Problem& part, const KernelSpec& spec, const Slices& slices);
int cluster_size_for(const Problem& part, const KernelSpec& spec, bool swapped,
                     const Slices& slices, const DeviceInfo& device);

// Those that the kernel visits, in each slice of k.
std::int64_t count_tiles(const Problem& part, const KernelSpec& spec, bool swapped, int cluster);

}  // namespace fastgemm
