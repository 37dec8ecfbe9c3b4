// The table of routines as data, and the sets of them that FASTGEMM_ROUTINES chooses.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include "core/call.h"

namespace fastgemm {

// The list of arguments.
enum class Signature : std::uint8_t { GEMM, SYRK };

struct Routine {
  std::string_view name;
  const char* xerbla_name;  // of which it reads six letters
  Signature signature;
  fastgemm_type input;
  fastgemm_type output;
};

inline constexpr std::array kRoutines{
#define ROUTINE(name, CAPITALS, signature, input, output, spellings) \
  Routine{#name, #CAPITALS "  ", Signature::signature, FASTGEMM_##input, FASTGEMM_##output},
#include "core/routines.inc"
};

inline constexpr std::string_view kRoutineChoices =
    "a list of"
#define ROUTINE(name, ...) " " #name ","
#include "core/routines.inc"
    " or all";

// Its place in the table; past the end if it has none.
constexpr std::size_t routine_named(std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(kRoutines, name, &Routine::name) -
                                  kRoutines.begin());
}

using RoutineSet = std::bitset<kRoutines.size()>;

// A batch or a cuBLAS call counts as the routine with its types, or else with its type of input.
inline bool includes(const RoutineSet& routines, const Call& call) {
  const Signature signature = call.triangle == Triangle::none ? Signature::GEMM : Signature::SYRK;
  bool is_included = false;
  for (std::size_t i = 0; i < kRoutines.size(); ++i) {
    if (kRoutines[i].signature != signature || kRoutines[i].input != call.input) continue;
    is_included = routines[i];
    if (kRoutines[i].output == call.output) break;
  }
  return is_included;
}

}  // namespace fastgemm
