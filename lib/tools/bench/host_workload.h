// Matrices in ordinary memory. Every call takes the same ones, timed by the CPU's clock.
#pragma once

#include <memory>

#include "tools/bench/blas_peer.h"
#include "tools/bench/workload.h"

namespace fastgemm::bench {

// `blas` may be null. Throws an Error, before it allocates, if the matrices will not fit.
std::unique_ptr<Workload> host_workload(const Shape& shape, Element type, const BlasPeer* blas);

}  // namespace fastgemm::bench
