#include "runtime/serve.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <new>

#include "core/error.h"

namespace fastgemm {
namespace {

thread_local Outcome latest{FASTGEMM_SUCCESS, 0, "", ""};

void record_failure(Outcome& outcome, const Call& call, fastgemm_status status, const char* why) {
  outcome.status = status;
  outcome.kernel = "";
  static_cast<void>(
      std::snprintf(outcome.message, sizeof outcome.message, "%s: %s", call.routine, why));
}

void log_call(const Call& call, const char* kernel) {
  static_cast<void>(std::fprintf(stderr,
                                 "fastgemm: %s %s %s %c%c m=%" PRId64 " n=%" PRId64 " k=%" PRId64
                                 " batch=%" PRId64 " kernel=%s\n",
                                 call.routine, name_of(static_cast<Element>(call.input)),
                                 call.layout == FASTGEMM_ROW_MAJOR ? "row-major" : "col-major",
                                 transposes(call, call.transa) ? 'T' : 'N',
                                 transposes(call, call.transb) ? 'T' : 'N', call.m, call.n, call.k,
                                 call.batch, kernel));
}

}  // namespace

const Outcome& serve(const Call& call, const fastgemm_options* options, Surface surface) noexcept {
  const int saved_errno = errno;
  Outcome& outcome = latest;
  try {
    const Settings& current = settings();
    Problem problem = describe(call);
    const CallOptions chosen = apply_options(current.defaults, options);
    problem.math = chosen.math;
    outcome.kernel = dispatch(problem, chosen, surface);
    outcome.status = FASTGEMM_SUCCESS;
    outcome.message[0] = '\0';
    if (current.log) log_call(call, outcome.kernel);
  } catch (const ArgumentError& error) {
    record_failure(outcome, call, error.status(), error.what());
    outcome.blas_position = error.blas_position();
  } catch (const Error& error) {
    record_failure(outcome, call, error.status(), error.what());
  } catch (const std::bad_alloc&) {
    record_failure(outcome, call, FASTGEMM_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    record_failure(outcome, call, FASTGEMM_INTERNAL_ERROR, error.what());
  }
  errno = saved_errno;
  return outcome;
}

const Outcome& last_outcome() noexcept { return latest; }

}  // namespace fastgemm
