#include "runtime/device_gemm.h"

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "plan/plan_cache.h"
#include "runtime/floating_point_scope.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

constexpr std::size_t kWorkspaceAlignment = 256;

Plan queue_in_callers_workspace(Device& device, const Problem& problem,
                                const CallOptions& options) {
  if (Probe(options.stream).locate(options.workspace.data()).memory == Memory::host) {
    throw ArgumentError("options.workspace is host memory, but it must be on the card");
  }
  const std::span<std::byte> workspace = aligned_part_of(options.workspace);
  PlanRequest request = options.request;
  request.workspace_limit = std::min(request.workspace_limit_for(problem), workspace.size());
  const Plan plan = cached_plan(problem, device.profile(), request);
  device.run(problem, plan, workspace.data(), options.stream);
  return plan;
}

}  // namespace

std::span<std::byte> aligned_part_of(std::span<std::byte> workspace) {
  void* start = workspace.data();
  std::size_t bytes = workspace.size();
  if (std::align(kWorkspaceAlignment, 0, start, bytes) == nullptr) return {};
  return {static_cast<std::byte*>(start), bytes};
}

Plan queue_on_device(Device& device, const Problem& problem, const CallOptions& options) {
  if (options.workspace.data() != nullptr)
    return queue_in_callers_workspace(device, problem, options);
  // On a nearly full card, plans with less and less workspace take over, down to none.
  PlanRequest request = options.request;
  if (!device.has_memory_pools()) request.workspace_limit = 0;
  while (true) {
    const Plan plan = cached_plan(problem, device.profile(), request);
    const DeviceBuffer workspace(device, plan.workspace_bytes, options.stream);
    if (workspace.data() != nullptr || plan.workspace_bytes == 0) {
      device.run(problem, plan, workspace.data(), options.stream);
      return plan;
    }
    request.workspace_limit = plan.workspace_bytes / 4;
  }
}

std::size_t workspace_size_for(const Problem& problem, const CallOptions& options) {
  if (!problem.reads_inputs()) return 0;
  const FloatingPointScope floating_point;
  Probe probe;
  const Device& device = runtime().open_card(locate_operands(probe, problem).ordinal);
  const std::size_t bytes = cached_plan(problem, device.profile(), options.request).workspace_bytes;
  return bytes == 0 ? 0 : bytes + kWorkspaceAlignment;
}

}  // namespace fastgemm
