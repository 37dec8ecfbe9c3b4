#include "plan/card_profile.h"

#include "plan/fitted_costs.h"

namespace fastgemm {
namespace {

double mma_rate(const DeviceInfo& card) {
  if (card.sm == 90) return 1200;
  if (card.sm == 80 || (card.sm >= 100 && card.sm < 120)) return 1024;
  // GeForce cards accumulate in FP32 at half the rate of their professional twins.
  return card.name.find("GeForce") == std::string::npos ? 512 : 256;
}

Costs fitted_costs() {
  Costs costs{kFittedShared, {}};
  for (const KernelSpec& spec : kCatalog) {
    std::string name = name_of(spec);
    if (spec.format == Format::bf16) name.erase(name.find("bf16"), 1);
    for (const FittedKernel& fitted : kFittedKernels) {
      if (fitted.name == name) costs.kernels[row_of(spec)] = fitted.cost;
    }
  }
  return costs;
}

}  // namespace

CardProfile profile_of(const DeviceInfo& card) {
  return {card,
          {.fma = card.sm <= 80 ? 64.0 : 128.0, .mma = mma_rate(card), .wgmma = 2048},
          fitted_costs()};
}

}  // namespace fastgemm
