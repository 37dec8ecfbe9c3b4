#include "diagnostics/compare/comparison.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <optional>

#include "core/fork.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "diagnostics/compare/reference.h"
#include "diagnostics/compare/summary.h"
#include "runtime/floating_point_scope.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

// The command's, if it runs this process.
Tally* map_shared_tally() {
  const char* const path = secure_getenv(kTallyFileVariable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file == -1) return nullptr;
  Tally* const tally = Tally::map(file);
  close(file);
  return tally;
}

}  // namespace

Tally* the_tally() {
  Tally* kept = runtime().tally();
  if (kept != nullptr) return kept;
  Tally* tally = map_shared_tally();
  if (tally == nullptr) {
    tally = Tally::map(-1);
    if (tally != nullptr) tally->printed_by = getpid();
  }
  return runtime().tally().compare_exchange_strong(kept, tally) ? tally : kept;
}

namespace {

// Runs after the program's exit handlers, so their calls are counted.
__attribute__((destructor)) void print_own_tally() {
  const Tally* const tally = runtime().tally();
  const char* const wanted = secure_getenv("FASTGEMM_COMPARE");
  const bool none_came = tally == nullptr && fork_depth() == 0 && wanted != nullptr &&
                         trimmed(wanted) == "1" && secure_getenv(kTallyFileVariable) == nullptr;
  if (!none_came && (tally == nullptr || tally->printed_by != getpid())) return;
  try {
    const FloatingPointScope floating_point;
    const Summary summary = none_came ? Summary() : Summary(*tally);
    static_cast<void>(std::fputs(summary.table().c_str(), stderr));
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("fastgemm: no memory to print the comparison\n", stderr));
  }
}

}  // namespace

Execution execute_and_compare(const Call& call, const Problem& problem, const CallOptions& options,
                              const Origin& origin) {
  Tally* const tally = the_tally();
  if (tally == nullptr) return execute(problem, options, origin);

  std::optional<Reference> reference;
  Finding finding;
  Probe probe(stream_of(options, origin));
  const bool is_plain = !problem.fusion.any() && !problem.c.has_pointers;
  if (is_plain && locate_operands(probe, problem).on_host.all()) {
    probe.wait_for_stream();
    try {
      const FloatingPointScope floating_point;
      if (problem.changes_c()) reference.emplace(problem, origin.blas.host_blas());
      const Stopwatch host_time;
      if (reference) reference->compute();
      finding.peer_seconds = host_time.seconds();
    } catch (const std::bad_alloc&) {
      finding.calls = 0;
    }
  } else {
    finding.calls = 0;
  }

  const Stopwatch our_time;
  const Execution execution = execute(problem, options, origin);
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
    tally->add(TallyKey::of(call.routine, shape_of(call), execution.kernel), finding);
  }
  return execution;
}

}  // namespace fastgemm
