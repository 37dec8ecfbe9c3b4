// The routines that FASTGEMM_ROUTINES chooses from.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "core/call.h"

namespace fastgemm {

// The first six are in the order of their input types.
inline constexpr auto kRoutineNames = std::to_array<std::string_view>(
    {"sgemm", "hgemm", "sbgemm", "dgemm", "cgemm", "zgemm", "shgemm", "ssyrk", "dsyrk"});
using RoutineSet = std::bitset<kRoutineNames.size()>;

// A batch or a cuBLAS call counts as the routine with its types, which must be valid.
inline bool includes(const RoutineSet& routines, const Call& call) {
  constexpr std::size_t kShgemm = kElements.size();
  if (call.triangle != Triangle::none)
    return routines[kShgemm + (call.input == FASTGEMM_F32 ? 1 : 2)];
  const bool is_shgemm = call.input == FASTGEMM_F16 && call.output == FASTGEMM_F32;
  return routines[is_shgemm ? kShgemm : static_cast<std::size_t>(call.input)];
}

}  // namespace fastgemm
