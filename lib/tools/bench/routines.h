// The routines other than gemm. Each works on the lower triangle, and its square operand is on the
// left if k equals m. The shape's first transpose is the routine's.
#pragma once

#include <memory>

#include "tools/bench/measure.h"
#include "tools/bench/workload.h"

namespace fastgemm::bench {

// As its caller would spell it, with alpha = 1 and beta = 0. Throws an InputError if the shape does
// not suit the routine.
Call call_of_routine(const Trial& trial, const void* a, const void* b, void* c);

// Its matrices hold uniform numbers, and a triangle has a heavy diagonal. A check takes 1024
// results.
std::unique_ptr<Workload> routine_workload(const Trial& trial);

}  // namespace fastgemm::bench
