// Where a plan keeps what this scheme has chosen.
#pragma once

#include <bit>

#include "plan/plan.h"
#include "schemes/residues/run_passes.h"

namespace fastgemm::schemes::residues {

struct Variant {
  bool uses_wgmma;
  bool guards_all_at_once;
  std::uint16_t most_marked_percent;
};

inline Variant variant_of(const Plan& plan) { return std::bit_cast<Variant>(plan.variant()); }

inline Cut cut_of(const Plan& plan) {
  return {plan.part_size, plan.slices.k_each, variant_of(plan).guards_all_at_once};
}

inline void set_cut(Plan& plan, const Cut& cut) {
  Variant variant = variant_of(plan);
  variant.guards_all_at_once = cut.guards_all_at_once;
  plan.schemes[0].variant = std::bit_cast<int>(variant);
  plan.part_size = cut.part;
  plan.slices.k_each = cut.chunk;
}

}  // namespace fastgemm::schemes::residues
