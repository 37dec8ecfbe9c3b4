// Programs repeat their shapes, and planning costs about as much as a launch.
#pragma once

#include "plan/planner.h"

namespace fastgemm {

// require_plan, remembered for each thread's latest few problems. `card` must never change.
Plan cached_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request);

}  // namespace fastgemm
