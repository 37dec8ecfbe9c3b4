// Turns a plan into launches: pre-passes, the kernel, then reduction and repair.
#pragma once

#include "kernels/launch.h"
#include "plan/plan.h"

namespace fastgemm {

// Every pointer must be one that the card can reach.
void run_plan(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue);

// C = beta * C.
void scale_on_device(const Problem& problem, const Queue& queue);

}  // namespace fastgemm
