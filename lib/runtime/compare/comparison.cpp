#include "runtime/compare/comparison.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <optional>

#include "core/text.h"
#include "cuda/probe.h"
#include "runtime/compare/reference.h"
#include "runtime/compare/summary.h"
#include "runtime/floating_point_scope.h"
#include "runtime/stopwatch.h"

namespace fastgemm {
namespace {

const pid_t loaded_by = getpid();
std::atomic<const Tally*> own_tally{nullptr};
std::atomic<pid_t> own_tally_made_by{0};

// The command's, or failing that one that this process prints when it exits.
Tally* open_tally() {
  if (const char* const path = secure_getenv(kTallyFileVariable)) {
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file != -1) {
      Tally* const shared = Tally::map(file);
      close(file);
      if (shared != nullptr) return shared;
    }
  }
  Tally* const own = Tally::map(-1);
  own_tally_made_by = getpid();
  own_tally = own;
  return own;
}

// Runs after the program's exit handlers, so their calls are counted.
__attribute__((destructor)) void print_own_tally() {
  const char* const wanted = secure_getenv("FASTGEMM_COMPARE");
  const bool none_came = own_tally_made_by == 0 && loaded_by == getpid() && wanted != nullptr &&
                         trimmed(wanted) == "1" && secure_getenv(kTallyFileVariable) == nullptr;
  if (!none_came && (own_tally == nullptr || own_tally_made_by != getpid())) return;
  try {
    const FloatingPointScope floating_point;
    const Summary summary = none_came ? Summary() : Summary(*own_tally);
    static_cast<void>(std::fputs(summary.table().c_str(), stderr));
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("fastgemm: no memory to print the comparison\n", stderr));
  }
}

}  // namespace

Served dispatch_and_compare(const Call& call, const Job& job, const CallOptions& options,
                            Surface surface, const Binding& caller) {
  static Tally* const tally = open_tally();
  if (tally == nullptr) return dispatch(job, options, surface, caller);

  std::optional<Reference> reference;
  Finding finding;
  if (in_host_memory(job)) {
    if (surface == Surface::native) Probe().wait_for(options.stream);
    try {
      const FloatingPointScope floating_point;
      if (job.problem.changes_c()) reference.emplace(job, caller.blas());
      const Stopwatch host_time;
      if (reference) reference->compute();
      finding.host_seconds = host_time.seconds();
    } catch (const std::bad_alloc&) {
      finding.calls = 0;
    }
  } else {
    finding.calls = 0;
  }

  const Stopwatch our_time;
  const Served served = dispatch(job, options, surface, caller);
  finding.seconds = our_time.seconds();

  const FloatingPointScope floating_point;
  try {
    const Difference difference = reference ? reference->difference() : Difference{};
    finding.worst = difference.worst;
    finding.of_gate = difference.of_gate;
  } catch (const std::bad_alloc&) {
    finding.calls = 0;
  }
  if (finding.calls == 0) {
    tally->add_unchecked();
  } else {
    tally->add(TallyKey::of(call.routine, shape_of(call), served.kernel), finding);
  }
  return served;
}

}  // namespace fastgemm
