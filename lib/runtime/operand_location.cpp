#include "runtime/operand_location.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace fastgemm {

namespace {

// Staging takes only plain products.
void check_one_side(Probe& probe, const Fusion& fusion, const OperandLocations& where) {
  bool agree = where.on_host.all() || !where.on_host.any();
  for (const void* pointer : {static_cast<const void*>(fusion.addend.data), fusion.bias.data,
                              fusion.alpha, fusion.beta}) {
    if (pointer == nullptr) continue;
    const Location location = probe.locate(pointer);
    agree = agree && (location.memory == Memory::host) == where.on_host.c &&
            (location.ordinal == where.ordinal ||
             std::min(location.ordinal, where.ordinal) == kCurrentDevice);
  }
  if (agree) return;
  throw Error(FASTGEMM_NOT_SUPPORTED,
              "with a bias, an activation, a C apart from D, scalars on the GPU or arrays of "
              "pointers, all of the call's memory must be on the host, or all on one GPU");
}

}  // namespace

OperandLocations locate_operands(Probe& probe, const Problem& problem) {
  const Location c = probe.locate(problem.c.data);
  const Location a = problem.reads_inputs() ? probe.locate(problem.a.data) : c;
  const Location b = problem.reads_inputs() ? probe.locate(problem.b.data) : c;
  int ordinal = kCurrentDevice;
  for (const Location& each : {a, b, c}) {
    if (each.ordinal == kCurrentDevice) continue;
    if (ordinal != kCurrentDevice && ordinal != each.ordinal) {
      throw ArgumentError(
          fmt::format("the matrices are on different GPUs, {} and {}", ordinal, each.ordinal));
    }
    ordinal = each.ordinal;
  }
  OperandLocations where{
      {a.memory == Memory::host, b.memory == Memory::host, c.memory == Memory::host}, ordinal};
  if (problem.fusion.any() || problem.c.has_pointers) check_one_side(probe, problem.fusion, where);
  return where;
}

void check_alignment(const Call& call, const Problem& problem) {
  if (call.fusion == nullptr && is_aligned(problem.a) && is_aligned(problem.b) &&
      is_aligned(problem.c))
    return;
  const auto check = [](const char* name, Argument argument, const void* data, int bytes) {
    if (reinterpret_cast<std::uintptr_t>(data) % bytes == 0 ||
        Probe().locate(data).memory == Memory::host)
      return;
    throw ArgumentError(fmt::format("{} is not aligned to its {}-byte elements", name, bytes),
                        argument);
  };
  const auto bytes_of = [&](Element type) {
    return call.has_pointers ? int{sizeof(void*)} : size_of(part_of(type));
  };
  if (problem.reads_inputs()) {
    check("a", Argument::a, call.a, bytes_of(problem.a.type));
    check("b", Argument::b, call.b, bytes_of(problem.b.type));
  }
  if (!problem.changes_c()) return;
  const Fusion& fusion = problem.fusion;
  check(call.fusion != nullptr ? "d" : "c", Argument::c, call.c, bytes_of(problem.c.type));
  check("c", Argument::c, fusion.addend.data, bytes_of(problem.c.type));
  check("bias", Argument::other, fusion.bias.data, size_of(problem.c.type));
  check("alpha", Argument::other, fusion.alpha, size_of(fusion.scalar_type));
  check("beta", Argument::other, fusion.beta, size_of(fusion.scalar_type));
}

}  // namespace fastgemm
