// CUTLASS's sm_80 kernels, the fair peer for the mma.sync and WMMA families on any GPU. They are
// built only if the `cutlass` option names their headers. The library itself never uses them.
#pragma once

#include <vector>

#include "tools/bench/workload.h"

namespace fastgemm::bench {

extern const bool kHasCutlass;

// One call for each of a few tile sizes. FP32 means TF32. Throws for what they do not take: other
// types, transposes, batches, and sizes that are not multiples of 8.
std::vector<Multiply> cutlass_calls(const Shape& shape, Element type);

}  // namespace fastgemm::bench
