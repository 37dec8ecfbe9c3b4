// Where the matrices of a problem lie.
#pragma once

#include "core/call.h"
#include "cuda/probe.h"
#include "staging/schedule.h"

namespace fastgemm {

struct OperandLocations {
  OnHost on_host;
  int ordinal;  // of the GPU that holds some of them, or kCurrentDevice
};

// Inputs that are not read may point anywhere, and count as lying with C. Throws an ArgumentError
// for matrices on different GPUs, and an Error for a fused product that lies on both sides.
OperandLocations locate_operands(Probe& probe, const Problem& problem);

// Host memory may lie at any address, but the GPU needs whole elements aligned. Throws an
// ArgumentError for a matrix that is neither.
void check_alignment(const Call& call, const Problem& problem);

}  // namespace fastgemm
