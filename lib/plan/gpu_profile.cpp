#include "plan/gpu_profile.h"

#include <cmath>

#include "plan/fitted_costs.h"

namespace fastgemm {
namespace {

constexpr int kHopper = 90;

// The slower a unit is beside the rest of the multiprocessor, the easier it is to keep busy.
double efficiency_at(const Rates& rates, const KernelSpec& spec, double on_hopper) {
  const double slowness = std::min(
      1.0, multiply_adds_per_cycle(spec, rates) / multiply_adds_per_cycle(spec, kHopperRates));
  return 1 / std::lerp(1.0, 1 / on_hopper, slowness);
}

const KernelSpec& first_row_of_loop(std::size_t loop) {
  return kCatalog[static_cast<std::size_t>(std::ranges::find(kLoopOfRow, loop) -
                                           kLoopOfRow.begin())];
}

Costs costs_for(const DeviceInfo& gpu, const Rates& rates) {
  Costs costs{kFittedShared, {}};
  for (std::size_t loop = 0; loop < costs.loops.size(); ++loop) {
    const std::string name = name_of_loop(loop);
    const auto fitted_on = [&](int sm) {
      return std::ranges::find_if(kFittedLoops, [&](const FittedLoop& fitted) {
        return fitted.sm == sm && fitted.name == name;
      });
    };
    LoopCost& cost = costs.loops[loop];
    if (const auto* own = fitted_on(gpu.sm); own != std::end(kFittedLoops) && gpu.sm != kHopper) {
      cost = own->cost;
    } else {
      if (const auto* hoppers = fitted_on(kHopper); hoppers != std::end(kFittedLoops))
        cost = hoppers->cost;
      cost.efficiency = efficiency_at(rates, first_row_of_loop(loop), cost.efficiency);
    }
  }
  return costs;
}

}  // namespace

std::string name_of_loop(std::size_t loop) {
  std::string name = name_of(first_row_of_loop(loop));
  const std::size_t tile = name.find('_', name.find('_') + 1);
  return name.erase(tile, name.find('_', tile + 1) - tile);
}

bool is_known_gpu(const DeviceInfo& gpu) {
  const auto is_named = [&](const char* name) { return gpu.name.find(name) != std::string::npos; };
  return gpu.sm90_features && gpu.sm == kHopper && (is_named("H100") || is_named("H200"));
}

Rates rounded_rates(Rates measured, const DeviceInfo& gpu) {
  for (double* rate : {&measured.fma, &measured.mma, &measured.fma64, &measured.mma64})
    *rate = *rate > 0 ? std::exp2(std::round(std::log2(*rate))) : 0;
  // mma.sync reaches about half of what full-sized tensor cores can do, and all of what slower ones
  // can.
  const bool is_full_sized = 2 * measured.mma >= kHopperRates.wgmma;
  measured.wgmma = gpu.sm != kHopper ? 0 : (is_full_sized ? kHopperRates.wgmma : measured.mma);
  return measured;
}

GpuProfile profile_of(const DeviceInfo& gpu, const Rates& rates) {
  return {gpu, rates, costs_for(gpu, rates), is_known_gpu(gpu) && rates == kHopperRates};
}

}  // namespace fastgemm
