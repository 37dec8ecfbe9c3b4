#include "runtime/operand_location.h"

#include <fmt/core.h>

#include "core/error.h"

namespace fastgemm {

OperandLocations locate_operands(Probe& probe, const Problem& problem) {
  const Location c = probe.locate(problem.c.data);
  const Location a = problem.reads_inputs() ? probe.locate(problem.a.data) : c;
  const Location b = problem.reads_inputs() ? probe.locate(problem.b.data) : c;
  int ordinal = kCurrentDevice;
  for (const Location& each : {a, b, c}) {
    if (each.memory != Memory::device) continue;
    if (ordinal != kCurrentDevice && ordinal != each.ordinal) {
      throw ArgumentError(
          fmt::format("the matrices are on different cards, {} and {}", ordinal, each.ordinal));
    }
    ordinal = each.ordinal;
  }
  return {{a.memory == Memory::host, b.memory == Memory::host, c.memory == Memory::host}, ordinal};
}

}  // namespace fastgemm
