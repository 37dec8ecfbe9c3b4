// Plans a product that a program gave to cuBLAS.
#pragma once

#include "plan/planner.h"

namespace fastgemm {

// As cached_plan_if_any. Planning takes as long as a small product, and a program with ragged
// batches has a new shape in every call. So a shape is first rounded up, by an eighth at most, and
// is declined at once if even that one cannot beat cuBLAS.
std::optional<Plan> plan_for_offer(const Problem& problem, const GpuProfile& gpu,
                                   const PlanRequest& request);

}  // namespace fastgemm
