#include "api/entry.h"

#include <fmt/core.h>

#include <new>

#include "core/error.h"
#include "core/scopes.h"
#include "core/stack.h"
#include "diagnostics/compare/comparison.h"
#include "diagnostics/log.h"
#include "diagnostics/usage/call_meter.h"
#include "diagnostics/usage/reasons.h"
#include "host/host_gemm.h"
#include "runtime/device_gemm.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

thread_local Outcome latest{FASTGEMM_SUCCESS, Argument::other, "", ""};

bool watches_calls(const Settings& settings) {
  return settings.log || settings.compare || settings.counts_calls;
}

bool has_valid_flags(const Call& call) {
  const auto is_either = [](int value, int first) { return value == first || value == first + 1; };
  const Signature signature = call.signature;
  const int wrong_trans = is_hermitian(signature) ? FASTGEMM_TRANS : kConjTrans;
  return signature == Signature::GEMM ||
         (is_either(call.uplo, FASTGEMM_UPPER) &&
          (!has_side(signature) || is_either(call.side, FASTGEMM_LEFT)) &&
          (!has_diag(signature) || is_either(call.diag, FASTGEMM_NON_UNIT)) &&
          (!has_one_trans(signature) || call.transa != wrong_trans));
}

// `body` returns the kernel's name.
template <class Body>
const Outcome& record(const char* routine, const Body& body) noexcept {
  const CallScope scope;
  with_large_stack([&] {
    try {
      record_success(body());
    } catch (const std::exception& error) {
      record_failure(routine, error);
    }
  });
  return latest;
}

template <class Run>
Execution counted(const Call& call, std::optional<Stream> stream, const Run& run) {
  const auto find_stream = [&] { return stream; };
  CallMeter meter;
  meter.may_queue_on(find_stream);
  meter.start(call);
  const Execution execution = run();
  meter.ran(execution.reason != nullptr ? "CPU" : kServed, execution.reason);
  meter.stop();
  return execution;
}

template <class Body>
bool holds(const Body& body) noexcept {
  const CallScope scope;
  bool result = false;
  with_large_stack([&] {
    try {
      result = body();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then it does not
    }
  });
  return result;
}

}  // namespace

const Outcome& run_call(const Call& call, const fastgemm_options* options,
                        const Origin& origin) noexcept {
  return record(call.routine, [&] {
    const Settings& settings = runtime().settings();
    Problem problem = describe(call);
    check_alignment(call, problem);
    CallOptions chosen = apply_options(settings.defaults, options);
    // Only calls through the BLAS names have another library to stay with.
    chosen.is_left_out = options == nullptr && origin.completion == Completion::synchronous &&
                         !includes(settings.routines, call);
    problem.math = chosen.math;
    const auto run = [&] {
      return settings.compare ? execute_and_compare(call, problem, chosen, origin)
                              : execute(problem, chosen, origin);
    };
    const Execution execution =
        settings.counts_calls ? counted(call, stream_of(chosen, origin), run) : run();
    if (settings.log) log_call(call, execution, settings.cpu);
    return execution.kernel;
  });
}

fastgemm_status run_native(const Call& call, const fastgemm_options* options) noexcept {
  return run_call(call, options, {native_caller_blas(), Completion::stream_ordered}).status;
}

fastgemm_status refuse_null_scalar(const char* routine) noexcept {
  return record_step(routine, [] { throw ArgumentError("alpha or beta is NULL"); }).status;
}

const Outcome& size_workspace(const Call& call, const fastgemm_options* options,
                              std::size_t* bytes) noexcept {
  return record(call.routine, [&] {
    if (bytes == nullptr) throw ArgumentError("bytes = NULL, but the answer goes there");
    Problem problem = describe(call);
    const CallOptions chosen = apply_options(runtime().settings().defaults, options);
    problem.math = chosen.math;
    *bytes = workspace_size_for(problem, chosen);
    return "";
  });
}

const Outcome& record_step(const char* routine, FunctionRef<void> step) noexcept {
  return record(routine, [&] {
    step();
    return latest.kernel;
  });
}

bool is_in_host_memory(const Call& call) noexcept {
  return holds([&] {
    Probe probe;
    const auto is_host = [&](const void* data) {
      return probe.locate(data).memory == Memory::host;
    };
    return is_host(call.a) && is_host(call.b) && is_host(call.c);
  });
}

bool is_only_passed_on(const Call& call) noexcept {
  return holds([&] {
    const Settings& settings = runtime().settings();
    const Problem problem = describe(call);
    return !watches_calls(settings) && problem.reads_inputs() && !has_distant_lines(problem) &&
           (!includes(settings.routines, call) ||
            plainly_suits_cpu(problem, settings.defaults) != nullptr) &&
           is_in_host_memory(call);
  });
}

bool is_tiny_host_call(const Call& call) noexcept {
  constexpr std::int64_t kLargestSize = 96;
  constexpr std::int64_t kLongestLine = 1 << 20;
  const Settings* const settings = runtime().settings_if_read();
  if (settings == nullptr || watches_calls(*settings) ||
      settings->defaults.placement == Placement::gpu ||
      settings->defaults.request.filter.restricts()) {
    return false;
  }
  const bool by_rows = call.layout == FASTGEMM_ROW_MAJOR;
  const auto is_plain = [&](const void* data, std::int64_t ld, int trans, std::int64_t rows,
                            std::int64_t cols) {
    return data != nullptr && trans >= FASTGEMM_NO_TRANS && trans <= kConjTrans && rows >= 1 &&
           rows <= kLargestSize && ld >= (by_rows == transposes(trans) ? rows : cols) &&
           ld <= kLongestLine;
  };
  return (by_rows || call.layout == FASTGEMM_COL_MAJOR) && call.batch == 1 &&
         has_valid_flags(call) && call.alpha != 0 &&
         is_plain(call.a, call.lda, call.transa, call.m, call.k) &&
         is_plain(call.b, call.ldb, call.transb, call.k, call.n) &&
         is_plain(call.c, call.ldc, FASTGEMM_NO_TRANS, call.m, call.n) && call.n >= 1 &&
         call.n <= kLargestSize && is_in_host_memory(call);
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
