// The entry to the kernels. It hands a plan to its scheme, which queues launches on one stream.
//
// Nothing here waits for the GPU or allocates, so a call can be captured in a graph. No sum uses
// atomics, so the same plan gives the same bits.
#pragma once

#include "core/difference.h"
#include "kernels/launch.h"
#include "plan/plan.h"

namespace fastgemm {

// Every pointer must be one that the GPU can reach.
void run_plan(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue);

// As Device::store.
void store_on_device(const Problem& problem, const Output& sums, const Queue& queue);

// As Device::judge.
int judge_on_device(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
                    const Queue& queue);

}  // namespace fastgemm
