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
    if (each.ordinal == kCurrentDevice) continue;
    if (ordinal != kCurrentDevice && ordinal != each.ordinal) {
      throw ArgumentError(
          fmt::format("the matrices are on different cards, {} and {}", ordinal, each.ordinal));
    }
    ordinal = each.ordinal;
  }
  return {{a.memory == Memory::host, b.memory == Memory::host, c.memory == Memory::host}, ordinal};
}

void check_alignment(const Call& call, const Problem& problem) {
  if (is_aligned(problem.a) && is_aligned(problem.b) && is_aligned(problem.c)) return;
  const auto check = [](const char* name, Argument argument, const Operand& matrix) {
    if (is_aligned(matrix) || Probe().locate(matrix.data).memory == Memory::host) return;
    throw ArgumentError(
        fmt::format("{} is not aligned to its {}-byte elements", name, size_of(matrix.type)),
        argument);
  };
  if (problem.reads_inputs()) {
    check("a", Argument::a, {.data = call.a, .type = problem.a.type});
    check("b", Argument::b, {.data = call.b, .type = problem.b.type});
  }
  if (problem.changes_c()) check("c", Argument::c, {.data = call.c, .type = problem.c.type});
}

}  // namespace fastgemm
