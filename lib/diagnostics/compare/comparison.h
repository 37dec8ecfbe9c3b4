// FASTGEMM_COMPARE: runs each call on the host BLAS too, and tallies the times and the difference.
#pragma once

#include "core/call.h"
#include "diagnostics/compare/tally.h"
#include "runtime/execute.h"

namespace fastgemm {

// This process's, or the command's. Null if there is no memory for one.
Tally* the_tally();

// The caller gets what execute() alone would give it.
Execution execute_and_compare(const Call& call, const Problem& problem, const CallOptions& options,
                              const Origin& origin);

}  // namespace fastgemm
