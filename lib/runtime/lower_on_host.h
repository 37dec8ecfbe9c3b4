// Turns what only the kernels can fuse into plain products, for calls whose memory is on the host.
#pragma once

#include "runtime/execute.h"

namespace fastgemm {

// For arrays of pointers in host memory. The matrices themselves may lie anywhere.
Execution execute_one_by_one(const Problem& problem, const CallOptions& options,
                             const Origin& origin);

// Computes FP32 sums aside, wherever that is faster, and finishes them on the CPU.
Execution execute_and_fuse_on_host(const Problem& problem, const CallOptions& options,
                                   const Origin& origin);

}  // namespace fastgemm
