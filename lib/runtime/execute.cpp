#include "runtime/execute.h"

#include <algorithm>
#include <utility>

#include "core/call.h"
#include "core/error.h"
#include "core/integer.h"
#include "core/message.h"
#include "core/stopwatch.h"
#include "core/triangle.h"
#include "host/host_gemm.h"
#include "plan/scheme.h"
#include "runtime/device_gemm.h"
#include "runtime/floating_point_scope.h"
#include "runtime/lower_on_host.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"
#include "staging/pipeline.h"

namespace fastgemm {
namespace {

constexpr const char* kTooSmall = "too small";
constexpr const char* kNoCard = "no card could be started";
constexpr const char* kCardIsStarting = "the card was starting";
constexpr const char* kNothingToMultiply = "nothing to multiply";

// Only the 64-bit BLAS names take such sizes, because the program's own BLAS would.
bool too_large_for_kernels(const Problem& problem) {
  return std::max({problem.m, problem.n, problem.k, problem.batch}) > kMaxSize;
}

bool gpu_is_demanded(const Problem& problem, const CallOptions& options) {
  if (options.placement != Placement::automatic) return options.placement == Placement::gpu;
  const KernelFilter& filter = options.request.filter;
  if (filter.residues != nullptr) return residues_serve(problem);
  return filter.restricts() && std::ranges::any_of(kCatalog, [&](const KernelSpec& spec) {
           return filter.admits(spec) && serves(spec, problem);
         });
}

Execution ran_on_card(const Plan& plan, int card) { return {kernel_name(plan), card, plan}; }

// For a problem with a matrix on the card, where the CPU cannot stand in.
Execution run_on_card(const Problem& problem, const OperandLocations& where,
                      const CallOptions& options, Completion completion) {
  if (too_large_for_kernels(problem)) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                fmt::format("a size over {} needs all matrices in host memory", kMaxSize));
  }
  const FloatingPointScope floating_point;
  Device& device = runtime().open_card(where.ordinal);
  const DeviceScope scope(device);
  if (where.on_host.any()) {
    device.synchronize(options.stream);
    const StagingLock staging = runtime().lock_staging(device);
    return ran_on_card(StagedGemm(problem, where.on_host).run(staging.buffers, options.request),
                       where.ordinal);
  }
  Execution execution{"simt_scale", where.ordinal};
  if (problem.reads_inputs()) {
    execution = ran_on_card(queue_on_device(device, problem, options), where.ordinal);
  } else {
    device.store(problem, {}, options.stream);
  }
  if (completion == Completion::synchronous) device.synchronize(options.stream);
  return execution;
}

void run_on_cpu(const Problem& problem, const Origin& origin) {
  if (origin.pass_on && !has_distant_lines(problem) && origin.pass_on()) return;
  multiply_on_host(problem, origin.blas.host_blas());
}

// For a problem in host memory. Whatever the card fails to do, the CPU does.
Execution try_card(const Problem& problem, const CallOptions& options, const Origin& origin,
                   bool explains_failure) {
  StagedGemm staged(problem, {true, true, true});
  try {
    const FloatingPointScope floating_point;
    const int card = runtime().card_for_host_calls(runtime().settings());
    Device& device = runtime().open_card(card);
    const DeviceScope scope(device);
    const StagingLock staging = runtime().lock_staging(device);
    return ran_on_card(staged.run(staging.buffers, options.request), card);
  } catch (const std::exception& error) {
    if (explains_failure) {
      warn_once(Warning::gpu_not_used, "using the CPU, not the GPU: {}", error.what());
    }
  }
  if (staged.has_changed_c()) {
    staged.for_each_unfinished([&](const Extent& first, const Extent& size) {
      multiply_on_host(problem, first, size, origin.blas.host_blas());
    });
  } else {
    run_on_cpu(problem, origin);
  }
  return on_cpu_because("the card failed");
}

Execution run_where_faster(const Problem& problem, const CallOptions& options, const Origin& origin,
                           bool may_cut);

// Works through k on the CPU, as a BLAS does anyway, and leaves the rest to the card once that has
// started. A 16-bit C would be rounded after each stretch, so it stays on the CPU.
Execution run_while_card_starts(const Problem& problem, const CallOptions& options,
                                const Origin& origin, double cpu_seconds) {
  constexpr double kSecondsPerStretch = 0.02;
  constexpr std::int64_t kGrain = 384;
  const CardStarter& starter = runtime().card_starter();
  const std::int64_t depth = [&] {
    const FloatingPointScope floating_point;
    const double share = std::min(1.0, kSecondsPerStretch / cpu_seconds);
    return round_up(static_cast<std::int64_t>(share * static_cast<double>(problem.k)) + 1, kGrain);
  }();
  if (4 * depth > problem.k || problem.c.type != sum_of(problem.c.type) || !starter.is_running()) {
    run_on_cpu(problem, origin);
    return on_cpu_because(starter.has_failed() ? kNoCard : kCardIsStarting);
  }
  const Origin without_arguments{origin.blas, origin.completion};
  Problem rest = problem;
  while (starter.is_running() && rest.k >= 2 * depth) {
    run_on_cpu(rest.stretch(0, depth), without_arguments);
    rest = rest.stretch(depth, rest.k);
    rest.beta = 1;
  }
  const Execution execution = run_where_faster(rest, options, without_arguments, false);
  return execution.plan || starter.has_failed() ? execution : on_cpu_because(kCardIsStarting);
}

Execution run_where_faster(const Problem& problem, const CallOptions& options, const Origin& origin,
                           bool may_cut) {
  CardStarter& starter = runtime().card_starter();
  if (starter.has_failed() && runtime().latest_card() == nullptr) {
    run_on_cpu(problem, origin);
    return on_cpu_because(kNoCard);
  }
  const CardProfile* const card = starter.is_running() ? nullptr : runtime().latest_card();
  OffloadPolicy& policy = runtime().offload_policy();
  std::optional<OffloadPolicy::Caller> caller(std::in_place, policy);
  OffloadPolicy::Choice choice = [&] {
    const FloatingPointScope floating_point;
    return policy.choose(problem, &origin.blas, caller->count(), card);
  }();
  Execution execution =
      on_cpu_because(card != nullptr ? "it is faster" : "the card's start would not pay");
  if (card == nullptr && (choice.gpu || starter.is_running())) {
    starter.start({&problem.a.type, 1});
    execution.reason = kCardIsStarting;
    if (std::exchange(choice.gpu, false) && may_cut) {
      caller.reset();
      return run_while_card_starts(problem, options, origin, choice.cpu_seconds);
    }
  }
  const Stopwatch stopwatch;
  if (choice.gpu) {
    execution = try_card(problem, options, origin, runtime().settings().under_command);
  } else {
    run_on_cpu(problem, origin);
  }
  const FloatingPointScope floating_point;
  policy.learn(choice, stopwatch.seconds());
  return execution;
}

}  // namespace

const char* plainly_suits_cpu(const Problem& problem, const CallOptions& options) {
  if (options.is_left_out) return "not in FASTGEMM_ROUTINES";
  if (too_large_for_kernels(problem)) return "a size over 2^31";
  // Kernels only round to nearest, and a program that rounds upwards relies on getting a bound.
  if (!rounds_to_nearest()) return "a directed rounding mode";
  if (gpu_is_demanded(problem, options)) return nullptr;
  if (options.placement == Placement::cpu) return "the device is set to cpu";
  return OffloadPolicy::is_small(problem) ? kTooSmall : nullptr;
}

Execution execute(const Problem& problem, const CallOptions& options, const Origin& origin) {
  if (!problem.changes_c()) return on_cpu_because(kNothingToMultiply);
  Probe probe(stream_of(options, origin));
  if (problem.c.has_pointers && probe.locate(problem.c.data).memory == Memory::host)
    return execute_one_by_one(problem, options, origin);
  const OperandLocations where = locate_operands(probe, problem);
  if (where.on_host.any()) probe.wait_for_stream();
  if (!where.on_host.all()) return run_on_card(problem, where, options, origin.completion);

  if (problem.fusion.any()) return execute_and_fuse_on_host(problem, options, origin);
  if (!problem.reads_inputs()) {
    cover(problem, scale_on_host);
    return on_cpu_because(kNothingToMultiply);
  }
  if (const char* const reason = plainly_suits_cpu(problem, options)) {
    run_on_cpu(problem, origin);
    return on_cpu_because(reason);
  }
  return gpu_is_demanded(problem, options) ? try_card(problem, options, origin, true)
                                           : run_where_faster(problem, options, origin, true);
}

}  // namespace fastgemm
