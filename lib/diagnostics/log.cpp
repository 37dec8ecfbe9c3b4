#include "diagnostics/log.h"

#include <fmt/format.h>

#include <iterator>

#include "core/message.h"

namespace fastgemm {
namespace {

// Only what differs from the plainest plan.
void describe_plan(fmt::appender out, const Plan& plan) {
  const Tuning& tuning = plan.tuning;
  if (plan.slices.count > 1) fmt::format_to(out, " split_k={}", plan.slices.count);
  if (plan.workspace_bytes != 0) fmt::format_to(out, " workspace={}", plan.workspace_bytes);
  if (tuning.sum_length != 0) fmt::format_to(out, " sum_length={}", tuning.sum_length);
  if (tuning.clusters != 0) fmt::format_to(out, " clusters={}x{}", tuning.clusters, tuning.cluster);
  if (tuning.evicts_a || tuning.evicts_b || tuning.evicts_c) {
    fmt::format_to(out, " evict_first={}{}{}", tuning.evicts_a ? "a" : "",
                   tuning.evicts_b ? "b" : "", tuning.evicts_c ? "c" : "");
  }
}

}  // namespace

void log_call(const Call& call, const Execution& execution, const CpuShare& cpu,
              const char* reason) {
  fmt::memory_buffer details;
  const fmt::appender out(details);
  if (call.side != 0) fmt::format_to(out, " side={}", call.side == FASTGEMM_LEFT ? 'L' : 'R');
  if (call.uplo != 0) fmt::format_to(out, " uplo={}", call.uplo == FASTGEMM_LOWER ? 'L' : 'U');
  if (call.diag != 0) fmt::format_to(out, " diag={}", call.diag == FASTGEMM_UNIT ? 'U' : 'N');
  if (execution.plan) describe_plan(out, *execution.plan);
  if (reason != nullptr) fmt::format_to(out, " reason=\"{}\"", reason);
  if (cpu.local_rank) fmt::format_to(out, " local_rank={}", *cpu.local_rank);
  if (execution.gpu != kCurrentDevice) fmt::format_to(out, " gpu={}", execution.gpu);
  const CallShape shape = shape_of(call);
  print_message("{} {} {} {}{} m={} n={} k={} batch={}{} kernel={}", call.routine,
                call.input >= 0 ? name_of(static_cast<Element>(call.input)) : "other",
                call.layout == FASTGEMM_ROW_MAJOR ? "row-major" : "col-major", shape.transa,
                shape.transb, shape.m, shape.n, shape.k, shape.batch,
                std::string_view(details.data(), details.size()), execution.kernel);
}

}  // namespace fastgemm
