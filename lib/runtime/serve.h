// The boundary that every entry point calls. No exception passes it.
#pragma once

#include <fastgemm/fastgemm.h>

#include <exception>

#include "core/call.h"
#include "runtime/dispatch.h"

namespace fastgemm {

// Plain data, so that it is still there for calls from a thread's destructors.
struct Outcome {
  fastgemm_status status;
  int blas_position;  // of a bad argument
  const char* kernel;
  char message[256];
};

// Checks, runs and logs the call, and records how it went.
const Outcome& serve(const Call& call, const fastgemm_options* options, Surface surface,
                     const Binding& caller) noexcept;

// For an entry point with checks of its own.
const Outcome& record_success(const char* kernel) noexcept;
const Outcome& record_failure(const char* routine, const std::exception& error) noexcept;

// Of this thread's latest call.
const Outcome& last_outcome() noexcept;

}  // namespace fastgemm
