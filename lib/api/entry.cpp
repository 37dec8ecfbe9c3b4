#include "api/entry.h"

#include <fmt/core.h>

#include <cerrno>
#include <new>

#include "core/error.h"
#include "diagnostics/compare/comparison.h"
#include "diagnostics/log.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

thread_local Outcome latest{FASTGEMM_SUCCESS, Argument::other, "", ""};

}  // namespace

const Outcome& run_call(const Call& call, const fastgemm_options* options,
                        const Origin& origin) noexcept {
  const int saved_errno = errno;
  try {
    const Settings& current = runtime().settings();
    Problem problem = describe(call);
    const CallOptions chosen = apply_options(current.defaults, options);
    problem.math = chosen.math;
    const Execution execution = current.compare ? execute_and_compare(call, problem, chosen, origin)
                                                : execute(problem, chosen, origin);
    record_success(execution.kernel);
    if (current.log) log_call(call, execution, current.cpu);
  } catch (const std::exception& error) {
    record_failure(call.routine, error);
  }
  errno = saved_errno;
  return latest;
}

const Outcome& record_success(const char* kernel) noexcept {
  Outcome& outcome = latest;
  outcome.status = FASTGEMM_SUCCESS;
  outcome.kernel = kernel;
  outcome.message[0] = '\0';
  return outcome;
}

const Outcome& record_failure(const char* routine, const std::exception& error) noexcept {
  Outcome& outcome = latest;
  outcome = {FASTGEMM_INTERNAL_ERROR, Argument::other, "", ""};
  const char* why = error.what();
  if (const auto* const ours = dynamic_cast<const Error*>(&error)) outcome.status = ours->status();
  if (const auto* const argument = dynamic_cast<const ArgumentError*>(&error)) {
    outcome.argument = argument->argument();
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    outcome.status = FASTGEMM_OUT_OF_MEMORY;
    why = "out of host memory";
  }
  *fmt::format_to_n(outcome.message, sizeof outcome.message - 1, "{}: {}", routine, why).out = '\0';
  return outcome;
}

const Outcome& last_outcome() noexcept { return latest; }

}  // namespace fastgemm
