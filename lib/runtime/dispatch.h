// Sends a valid job to the CPU, to the card in place, or to the card through the staging pipeline.
#pragma once

#include "core/job.h"
#include "runtime/binding.h"
#include "runtime/call_options.h"

namespace fastgemm {

// BLAS calls return with C complete. Native calls are ordered on their stream.
enum class Surface : std::uint8_t { blas, native };

inline constexpr const char* kHostKernel = "host";

struct Served {
  const char* kernel = kHostKernel;
  int card = kCurrentDevice;  // if a setting, the rank or the matrices named one
};

Served dispatch(const Job& job, const CallOptions& options, Surface surface, const Binding& caller);

// Whether the CPU can read all the matrices that the job reads.
bool in_host_memory(const Job& job);

}  // namespace fastgemm
