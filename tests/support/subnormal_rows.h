// Rows whose first product has a subnormal operand. A tensor core aligns the other products as if
// that operand were normal, and so drops them all.
#pragma once

#include "core/element.h"
#include "tools/bench/draws.h"

namespace fastgemm::testing {

inline constexpr int kSubnormalRowLength = 16;

inline float subnormal_rows(Element type, bench::Place at) {
  if (type == Element::f16) {
    if (at.in_b) return at.l == 0 ? 32768 : 0x1.ffcp-12F;
    return at.l == 0 ? 0x1p-24F : 0x1p-13F;
  }
  if (at.in_b) return at.l == 0 ? 0x1p100F : 0x1.fep-12F;
  return at.l == 0 ? 0x1p-133F : 0x1p-40F;
}

}  // namespace fastgemm::testing
