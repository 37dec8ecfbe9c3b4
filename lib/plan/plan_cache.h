// Programs repeat their shapes, and planning costs about as much as a launch.
#pragma once

#include "plan/planner.h"

namespace fastgemm {

// make_plan, remembered for each thread's latest few problems. `device` must never change.
Plan cached_plan(const Problem& problem, const DeviceInfo& device, const PlanRequest& request);

}  // namespace fastgemm
