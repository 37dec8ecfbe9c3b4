#include "runtime/device_gemm.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "core/error.h"
#include "plan/plan_cache.h"
#include "runtime/floating_point_scope.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

constexpr std::size_t kWorkspaceAlignment = 256;

std::span<std::byte> aligned_part_of(std::span<std::byte> workspace) {
  void* start = workspace.data();
  std::size_t bytes = workspace.size();
  if (std::align(kWorkspaceAlignment, 0, start, bytes) == nullptr) return {};
  return {static_cast<std::byte*>(start), bytes};
}

}  // namespace

std::optional<Plan> queue_in_workspace(Device& device, const Problem& problem,
                                       const CallOptions& options) {
  const std::span<std::byte> workspace = aligned_part_of(options.workspace);
  PlanRequest request = options.request;
  request.workspace_limit = std::min(request.workspace_limit_for(problem), workspace.size());
  const std::optional<Plan> plan = cached_plan_if_any(problem, device.profile(), request);
  if (plan) device.run(problem, *plan, workspace.data(), options.stream);
  return plan;
}

std::optional<Plan> queue_with_scratch(Device& device, const Problem& problem, const Plan& plan,
                                       const CallOptions& options) {
  // A call's own limit may be above the setting.
  const std::optional<std::size_t> setting = runtime().settings().defaults.request.workspace_limit;
  const std::optional<std::size_t> own = options.request.workspace_limit;
  const std::optional<std::size_t> cap =
      own > setting.value_or(kDefaultWorkspaceLimit) ? own : setting;
  Scratch* const scratch = runtime().scratch_of(device);
  PlanRequest request = options.request;
  for (std::optional<Plan> next = plan; next;
       next = cached_plan_if_any(problem, device.profile(), request)) {
    if (next->workspace_bytes == 0) {
      device.run(problem, *next, nullptr, options.stream);
      return next;
    }
    const Scratch::Result result =
        scratch != nullptr ? scratch->run(problem, *next, options.stream, cap) : Scratch::Result{};
    if (result.plan) return result.plan;
    request.workspace_limit = std::bit_floor(std::min(result.available, next->workspace_bytes - 1));
  }
  return std::nullopt;
}

Plan queue_on_device(Device& device, const Problem& problem, const CallOptions& options) {
  if (options.workspace.data() != nullptr) {
    if (Probe(options.stream).locate(options.workspace.data()).memory == Memory::host)
      throw ArgumentError("options.workspace is host memory, but it must be on the GPU");
    if (const std::optional<Plan> queued = queue_in_workspace(device, problem, options))
      return *queued;
    require_plan(problem, device.profile(), options.request);  // which says if the GPU is the cause
    throw Error(FASTGEMM_NOT_SUPPORTED, "options.workspace is too small for this routine");
  }
  const Plan plan = cached_plan(problem, device.profile(), options.request);
  if (const std::optional<Plan> queued = queue_with_scratch(device, problem, plan, options))
    return *queued;
  throw Error(FASTGEMM_OUT_OF_MEMORY, "the GPU has no memory for this product's workspace");
}

std::size_t workspace_size_for(const Problem& problem, const CallOptions& options) {
  if (!problem.reads_inputs()) return 0;
  const FloatingPointScope floating_point;
  Probe probe;
  const Device& device = runtime().open_gpu(locate_operands(probe, problem).ordinal);
  const std::size_t bytes = cached_plan(problem, device.profile(), options.request).workspace_bytes;
  return bytes == 0 ? 0 : bytes + kWorkspaceAlignment;
}

}  // namespace fastgemm
