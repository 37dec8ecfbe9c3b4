// The table of routines as data, and the sets of them that FASTGEMM_ROUTINES chooses.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include "core/call.h"

namespace fastgemm {

struct Routine {
  std::string_view name;
  const char* xerbla_name;  // of which it reads six letters
  Signature signature;
  fastgemm_type input;
  fastgemm_type output;

  constexpr const char* c_name() const { return name.data(); }  // which is a literal
};

inline constexpr std::array kRoutines{
#define ROUTINE(name, CAPITALS, signature, input, output, spellings) \
  Routine{#name, #CAPITALS "  ", Signature::signature, FASTGEMM_##input, FASTGEMM_##output},
#include "core/routines.inc"
};

inline constexpr std::string_view kRoutineChoices =
    "a list of BLAS's Level 3 routines, such as sgemm, dsyrk, ztrsm; or all";

// Its place in the table; past the end if it has none.
constexpr std::size_t routine_named(std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(kRoutines, name, &Routine::name) -
                                  kRoutines.begin());
}

using RoutineSet = std::bitset<kRoutines.size()>;

// The routine with these types, or else with this type of input; past the end if there is none.
constexpr std::size_t routine_for(Signature signature, fastgemm_type input, fastgemm_type output) {
  std::size_t found = kRoutines.size();
  for (std::size_t i = 0; i < kRoutines.size(); ++i) {
    if (kRoutines[i].signature != signature || kRoutines[i].input != input) continue;
    found = i;
    if (kRoutines[i].output == output) break;
  }
  return found;
}

// A batch or a cuBLAS call counts as the routine that it amounts to.
inline bool includes(const RoutineSet& routines, const Call& call) {
  const std::size_t routine = routine_for(call.signature, call.input, call.output);
  return routine < kRoutines.size() && routines[routine];
}

}  // namespace fastgemm
