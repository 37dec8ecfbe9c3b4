// Runs a problem whose operands the GPU can reach.
#pragma once

#include "cuda/device.h"
#include "runtime/call_options.h"

namespace fastgemm {

// Queues the work and returns its plan. The problem reads its inputs, and the caller has entered
// the device.
Plan queue_on_device(Device& device, const Problem& problem, const CallOptions& options);

// The same in our own scratch memory, for a `plan` that was made for `options`. If not even its
// smallest parts can get any, plans that need less take over, for as long as the request has one.
std::optional<Plan> queue_with_scratch(Device& device, const Problem& problem, const Plan& plan,
                                       const CallOptions& options);

// The same in `options.workspace`, if the request has a plan that fits there.
std::optional<Plan> queue_in_workspace(Device& device, const Problem& problem,
                                       const CallOptions& options);

// How large a workspace of the caller's must be for the fastest plan.
std::size_t workspace_size_for(const Problem& problem, const CallOptions& options);

}  // namespace fastgemm
