// Any problem on the CPU, on top of the host's sgemm.
#pragma once

#include "core/problem.h"
#include "host/host_blas.h"

namespace fastgemm {

// The problem must read its inputs.
void multiply_on_host(const Problem& problem, const HostBlas& blas);

// C = beta * C.
void scale_on_host(const Problem& problem);

}  // namespace fastgemm
