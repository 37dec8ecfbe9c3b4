#include "runtime/device_gemm.h"

#include "plan/plan_cache.h"

namespace fastgemm {

Plan queue_on_device(Device& device, const Problem& problem, const CallOptions& options) {
  // On a nearly full card, plans with less and less workspace take over, down to none.
  PlanRequest request = options.request;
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

}  // namespace fastgemm
