// FASTGEMM_COMPARE: runs each call on the host BLAS too, and tallies the times and the difference.
#pragma once

#include "core/call.h"
#include "runtime/execute.h"

namespace fastgemm {

// The caller gets what execute() alone would give it.
Execution execute_and_compare(const Call& call, const Problem& problem, const CallOptions& options,
                              const Origin& origin);

}  // namespace fastgemm
