#include "runtime/device_gemm.h"

#include "plan/plan_cache.h"

namespace fastgemm {

const char* queue_on_device(Device& device, const Problem& problem, const CallOptions& options) {
  if (!problem.reads_inputs()) {
    device.scale(problem, options.stream);
    return "simt_scale";
  }
  // On a nearly full card, plans with less and less workspace take over, down to none.
  PlanRequest request = options.request;
  while (true) {
    const Plan plan = cached_plan(problem, device.info(), request);
    const DeviceBuffer workspace(device, plan.workspace_bytes, options.stream);
    if (workspace.data() != nullptr || plan.workspace_bytes == 0) {
      device.run(problem, plan, workspace.data(), options.stream);
      return name_of(*plan.kernel).c_str();
    }
    request.workspace_limit = plan.workspace_bytes / 4;
  }
}

}  // namespace fastgemm
