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

Costs costs_for(const DeviceInfo& gpu, const Rates& rates) {
  Costs costs{kFittedShared, {}};
  for (const KernelSpec& spec : kCatalog) {
    std::string name = name_of(spec);
    if (spec.format == Format::bf16) name.erase(name.find("bf16"), 1);
    const auto fitted_on = [&](int sm) {
      return std::ranges::find_if(kFittedKernels, [&](const FittedKernel& fitted) {
        return fitted.sm == sm && fitted.name == name;
      });
    };
    KernelCost& cost = costs.kernels[row_of(spec)];
    if (const auto* own = fitted_on(gpu.sm); own != std::end(kFittedKernels) && gpu.sm != kHopper) {
      cost = own->cost;
    } else {
      if (const auto* hoppers = fitted_on(kHopper); hoppers != std::end(kFittedKernels))
        cost = hoppers->cost;
      cost.efficiency = efficiency_at(rates, spec, cost.efficiency);
    }
  }
  return costs;
}

}  // namespace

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
