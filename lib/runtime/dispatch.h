// Sends a valid problem to the CPU, to the card in place, or to the card through copies.
#pragma once

#include "host/host_blas.h"
#include "runtime/settings.h"

namespace fastgemm {

// BLAS calls return with C complete. Native calls are ordered on their stream.
enum class Surface : std::uint8_t { blas, native };

// Returns the name of the kernel that served it.
const char* dispatch(const Problem& problem, const CallOptions& options, Surface surface);

// Found on first use.
const HostBlas& host_blas();

}  // namespace fastgemm
