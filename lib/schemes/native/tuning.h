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

// Those that the kernel visits, in each slice of k.
std::int64_t count_tiles_in_triangle(const Problem& part, const KernelSpec& spec, int cluster);

}  // namespace fastgemm
