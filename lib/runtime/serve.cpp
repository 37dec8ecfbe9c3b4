#include "runtime/serve.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <new>

#include "core/error.h"
#include "runtime/compare/comparison.h"
#include "runtime/settings.h"

namespace fastgemm {
namespace {

thread_local Outcome latest{FASTGEMM_SUCCESS, 0, "", ""};

void log_call(const Call& call, const Served& served, const Settings& current) {
  char card[32] = "";
  char rank[32] = "";
  if (served.card != kCurrentDevice) {
    static_cast<void>(std::snprintf(card, sizeof card, " gpu=%d", served.card));
  }
  if (current.local_rank) {
    static_cast<void>(std::snprintf(rank, sizeof rank, " local_rank=%d", *current.local_rank));
  }
  const CallShape shape = shape_of(call);
  static_cast<void>(std::fprintf(stderr,
                                 "fastgemm: %s %s %s %c%c m=%" PRId64 " n=%" PRId64 " k=%" PRId64
                                 " batch=%" PRId64 "%s%s kernel=%s\n",
                                 call.routine, name_of(static_cast<Element>(call.input)),
                                 call.layout == FASTGEMM_ROW_MAJOR ? "row-major" : "col-major",
                                 shape.transa, shape.transb, shape.m, shape.n, shape.k, shape.batch,
                                 rank, card, served.kernel));
}

}  // namespace

const Outcome& serve(const Call& call, const fastgemm_options* options, Surface surface,
                     const Binding& caller) noexcept {
  const int saved_errno = errno;
  try {
    const Settings& current = settings();
    Job job = describe_job(call);
    const CallOptions chosen = apply_options(current.defaults, options);
    job.problem.math = chosen.math;
    const Served served = current.compare ? dispatch_and_compare(call, job, chosen, surface, caller)
                                          : dispatch(job, chosen, surface, caller);
    record_success(served.kernel);
    if (current.log) log_call(call, served, current);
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
  outcome = {FASTGEMM_INTERNAL_ERROR, 0, "", ""};
  const char* why = error.what();
  if (const auto* const ours = dynamic_cast<const Error*>(&error)) outcome.status = ours->status();
  if (const auto* const argument = dynamic_cast<const ArgumentError*>(&error)) {
    outcome.blas_position = argument->blas_position();
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    outcome.status = FASTGEMM_OUT_OF_MEMORY;
    why = "out of host memory";
  }
  static_cast<void>(std::snprintf(outcome.message, sizeof outcome.message, "%s: %s", routine, why));
  return outcome;
}

const Outcome& last_outcome() noexcept { return latest; }

}  // namespace fastgemm
