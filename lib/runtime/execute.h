// Runs a valid problem: on the CPU, on the GPU in place, or on the GPU through staging.
//
// With all matrices in host memory it always succeeds, since the CPU finishes whatever the GPU
// does not. With one on the GPU, a failure throws an Error.
#pragma once

#include <optional>

#include "core/function_ref.h"
#include "core/problem.h"
#include "runtime/call_options.h"
#include "runtime/caller_blas.h"

namespace fastgemm {

// BLAS calls return with C complete. Native calls are ordered on their stream.
enum class Completion : std::uint8_t { synchronous, stream_ordered };

// Who made a call.
struct Origin {
  const CallerBlas& blas;
  Completion completion;
  // Makes the original call in the caller's own BLAS, or returns false if that has no such routine.
  FunctionRef<bool> pass_on{};
};

inline constexpr const char* kHostKernel = "host";

struct Execution {
  const char* kernel = kHostKernel;
  int gpu = kCurrentDevice;  // if a setting, the rank or the matrices named one
  std::optional<Plan> plan{};
  const char* reason = nullptr;  // why it ran on the CPU, in a few words
};

inline Execution on_cpu_because(const char* reason) { return {.reason = reason}; }

// The stream that the call is ordered on, if any.
inline std::optional<Stream> stream_of(const CallOptions& options, const Origin& origin) {
  if (origin.completion == Completion::synchronous) return std::nullopt;
  return options.stream;
}

// For a problem in host memory: why it goes to the CPU with no need to weigh the GPU; or null.
const char* plainly_suits_cpu(const Problem& problem, const CallOptions& options);

Execution execute(const Problem& problem, const CallOptions& options, const Origin& origin);

}  // namespace fastgemm
