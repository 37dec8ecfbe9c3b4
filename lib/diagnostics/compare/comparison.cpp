#include "diagnostics/compare/comparison.h"

#include <new>
#include <optional>

#include "core/stopwatch.h"
#include "diagnostics/compare/reference.h"
#include "diagnostics/process_tally.h"
#include "runtime/floating_point_scope.h"
#include "runtime/operand_location.h"

namespace fastgemm {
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
    finding.of_tolerance = difference.of_tolerance;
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
