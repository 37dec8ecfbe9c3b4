// Runs a problem whose operands the card can reach.
#pragma once

#include "cuda/device.h"
#include "runtime/call_options.h"

namespace fastgemm {

// Queues the work and returns its plan. The problem reads its inputs, and the caller has entered
// the device.
Plan queue_on_device(Device& device, const Problem& problem, const CallOptions& options);

// What kernels can use of a caller's workspace.
std::span<std::byte> aligned_part_of(std::span<std::byte> workspace);

// How large a workspace of the caller's must be for the fastest plan.
std::size_t workspace_size_for(const Problem& problem, const CallOptions& options);

}  // namespace fastgemm
