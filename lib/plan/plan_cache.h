// Programs repeat their shapes, and planning costs several launches.
#pragma once

#include "plan/planner.h"

namespace fastgemm {

// make_plan and require_plan, remembered by each thread. `gpu` must never change.
std::optional<Plan> cached_plan_if_any(const Problem& problem, const GpuProfile& gpu,
                                       const PlanRequest& request);
Plan cached_plan(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request);

}  // namespace fastgemm
