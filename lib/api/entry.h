// The way into the library, for the native functions and for the BLAS symbols alike.
//
// No exception passes it, and it leaves errno as it was. It needs little of the caller's
// stack, and is no cancellation point. After a bad argument, C is untouched.
#pragma once

#include <fastgemm/fastgemm.h>

#include <exception>

#include "core/call.h"
#include "core/error.h"
#include "runtime/execute.h"

namespace fastgemm {

// Plain data, so that it is still there for calls from a thread's destructors.
struct Outcome {
  fastgemm_status status;
  Argument argument;  // the one at fault
  const char* kernel;
  char message[256];
};

// Checks, runs and logs the call, and records how it went.
const Outcome& run_call(const Call& call, const fastgemm_options* options,
                        const Origin& origin) noexcept;

// For the functions of fastgemm.h.
fastgemm_status run_native(const Call& call, const fastgemm_options* options) noexcept;
fastgemm_status refuse_null_scalar(const char* routine) noexcept;

// As fastgemm_workspace_size.
const Outcome& size_workspace(const Call& call, const fastgemm_options* options,
                              std::size_t* bytes) noexcept;

// Whether the CPU can follow all three of the call's pointers, valid or not.
bool is_in_host_memory(const Call& call) noexcept;

// Whether run_call would do nothing with this BLAS call but pass it on.
bool is_only_passed_on(const Call& call) noexcept;

// A quick test for most such calls, where the checks of run_call would show beside the product.
bool is_tiny_host_call(const Call& call) noexcept;

// For an entry point with checks of its own.
const Outcome& record_step(const char* routine, FunctionRef<void> step) noexcept;
const Outcome& record_success(const char* kernel) noexcept;
const Outcome& record_failure(const char* routine, const std::exception& error) noexcept;

// Of this thread's latest call.
const Outcome& last_outcome() noexcept;

}  // namespace fastgemm
