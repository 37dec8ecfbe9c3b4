// FASTGEMM_COMPARE: runs each call on the host BLAS too, and tallies the times and the difference.
#pragma once

#include "core/call.h"
#include "runtime/dispatch.h"

namespace fastgemm {

// The caller gets what dispatch() alone would give it.
Served dispatch_and_compare(const Call& call, const Job& job, const CallOptions& options,
                            Surface surface, const Binding& caller);

}  // namespace fastgemm
