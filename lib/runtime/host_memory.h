// Runs a problem that lies wholly in host memory, on the CPU or through the GPU. It always
// succeeds, since the CPU finishes whatever the GPU does not.
#pragma once

#include "runtime/execute.h"

namespace fastgemm {

void run_on_cpu(const Problem& problem, const Origin& origin);

// For a user who has asked for the GPU. It waits for a start, and for long behind other work.
Execution run_on_gpu_if_possible(const Problem& problem, const CallOptions& options,
                                 const Origin& origin);

Execution run_where_faster(const Problem& problem, const CallOptions& options,
                           const Origin& origin);

// For a routine of which not even one block fits on the GPU. Returns false if it cannot be cut.
bool cut_routine(const Problem& problem, FunctionRef<void, const Problem&> run);

}  // namespace fastgemm
