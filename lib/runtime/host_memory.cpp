#include "runtime/host_memory.h"

#include <sched.h>

#include <climits>
#include <utility>

#include "core/integer.h"
#include "core/message.h"
#include "core/stopwatch.h"
#include "host/host_gemm.h"
#include "plan/scheme.h"
#include "routines/lowering.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"
#include "staging/pipeline.h"

namespace fastgemm {
namespace {

using State = Supervisor::State;

constexpr const char* kNoGpu = "no GPU could be started";
constexpr const char* kGpuIsStarting = "the GPU was starting";

// Runs a staged product, on the calling thread's own context or through the worker.
using Route = FunctionRef<Execution, StagedCall&>;

// A BLAS that loads after OpenMP has bound the first thread counts only that thread's cores. That
// is no limit of the program's.
int count_copying_threads(const Origin& origin) {
  const Settings& settings = runtime().settings();
  if (!settings.staging.follows_blas) return INT_MAX;
  const int threads = origin.blas.host_blas().threads().value_or(INT_MAX);
  cpu_set_t own;
  const bool is_from_binding = threads < settings.cpu.cores &&
                               sched_getaffinity(0, sizeof own, &own) == 0 &&
                               CPU_COUNT(&own) == threads;
  return is_from_binding ? INT_MAX : threads;
}

Execution run_in_own_context(StagedCall& staged, const CallOptions& options, int threads) {
  const int gpu = runtime().gpu_for_host_calls(runtime().settings());
  Device& device = runtime().open_gpu(gpu);
  const DeviceScope scope(device);
  const StagingLock staging = runtime().lock_staging(device);
  const Plan plan = staged.run(staging.buffers, options.request, threads);
  return {kernel_name(plan), gpu, plan};
}

Execution run_in_worker(StagedCall& staged, const CallOptions& options, int threads,
                        double patience) {
  const std::optional<Supervisor::Lease> lease = runtime().supervisor().lease();
  if (!lease) throw Error(FASTGEMM_DEVICE_ERROR, runtime().supervisor().why_not_ready());
  lease->device.set_patience(patience);
  lease->mailbox.may_spin = std::min(threads, lease->buffers.most_threads()) > 2;
  const Plan plan = staged.run(lease->buffers, options.request, threads);
  const Settings& settings = runtime().settings();
  const bool is_chosen = settings.gpu || settings.cpu.local_rank;
  return {kernel_name(plan), is_chosen ? lease->mailbox.ordinal : kCurrentDevice, plan};
}

// NumPy reads these after a product. The elements that show them are summed again on this thread.
void raise_flags(const Problem& problem, const StagedCall& staged) {
  for (const Extent& at : staged.non_finite_results()) raise_flags_of_element(problem, at);
}

Execution try_gpu(const Problem& problem, const Origin& origin, Route route,
                  bool explains_failure) {
  StagedCall staged(problem, {true, true, true});
  std::optional<Execution> execution;
  bool is_too_large = false;
  try {
    const FloatingPointScope floating_point;
    execution = route(staged);
  } catch (const std::exception& error) {
    is_too_large = dynamic_cast<const DoesNotFit*>(&error) != nullptr && problem.structure.any();
    if (explains_failure && !is_too_large)
      warn_once(Warning::gpu_not_used, "using the CPU, not the GPU: {}", error.what());
  }
  raise_flags(problem, staged);
  if (execution) return *execution;

  execution = on_cpu_because("the GPU failed");
  const Origin without_arguments{origin.blas, origin.completion};
  const auto run_step = [&](const Problem& step) {
    if (!step.reads_inputs()) return run_on_cpu(step, without_arguments);
    const Execution of_step = try_gpu(step, without_arguments, route, explains_failure);
    if (of_step.plan) execution = of_step;
  };
  if (is_too_large && cut_routine(problem, run_step)) return *execution;
  if (staged.has_changed_c()) {
    staged.for_each_unfinished([&](const Extent& first, const Extent& size) {
      multiply_on_host(problem, first, size, origin.blas.host_blas());
    });
  } else {
    run_on_cpu(problem, origin);
  }
  return *execution;
}

Execution weigh_and_run(const Problem& problem, const CallOptions& options, const Origin& origin,
                        bool may_cut);

// On the CPU, where a worker that is starting needs a core.
void run_beside_worker(const Problem& problem, const Origin& origin) {
  std::optional<HostBlas::SpareCore> for_worker;
  if (runtime().supervisor().state() == State::starting)
    for_worker.emplace(origin.blas.host_blas());
  run_on_cpu(problem, origin);
}

// Works through k on the CPU, as a BLAS does anyway, and leaves the rest to the GPU once that has
// started. Another long routine is first cut into products. A 16-bit C would be rounded after each
// chunk, so it stays on the CPU.
Execution run_while_gpu_starts(const Problem& problem, const CallOptions& options,
                               const Origin& origin, double cpu_seconds) {
  constexpr double kSecondsPerChunk = 0.03;
  constexpr double kSecondsWorthCutting = 1;  // a cut slows a routine, so it must outlast the start
  constexpr std::int64_t kGrain = 768;        // shorter chunks slow a BLAS down
  const Supervisor& supervisor = runtime().supervisor();
  const auto is_starting = [&] { return supervisor.state() == State::starting; };
  const std::int64_t depth = [&] {
    const FloatingPointScope floating_point;
    const double share = std::min(1.0, kSecondsPerChunk / cpu_seconds);
    return round_up(static_cast<std::int64_t>(share * static_cast<double>(problem.k)) + 1, kGrain);
  }();
  Problem rest = problem;
  const Origin without_arguments{origin.blas, origin.completion};
  Execution of_steps = on_cpu_because(kGpuIsStarting);
  const auto run_step = [&](const Problem& step) {
    if (!step.reads_inputs()) return run_on_cpu(step, without_arguments);
    const Execution execution = weigh_and_run(step, options, without_arguments, true);
    if (execution.plan) of_steps = execution;
  };
  if (cpu_seconds > kSecondsWorthCutting && cut_routine(problem, run_step)) return of_steps;
  if (4 * depth <= problem.k && problem.c.type == sum_of(problem.c.type) &&
      !problem.structure.any()) {
    const HostBlas::SpareCore for_worker(origin.blas.host_blas());
    while (is_starting() && rest.k >= 2 * depth) {
      run_on_cpu(rest.chunk(0, depth), without_arguments);
      rest = rest.chunk(depth, rest.k);
      rest.beta = 1;
    }
  }
  if (rest.k == problem.k) {
    run_beside_worker(problem, origin);
  } else if (const Execution execution = weigh_and_run(rest, options, without_arguments, false);
             execution.plan) {
    return execution;
  }
  return on_cpu_because(supervisor.state() == State::refused ? kNoGpu : kGpuIsStarting);
}

Execution weigh_and_run(const Problem& problem, const CallOptions& options, const Origin& origin,
                        bool may_cut) {
  Supervisor& supervisor = runtime().supervisor();
  if (supervisor.state() == State::refused) {
    run_on_cpu(problem, origin);
    return on_cpu_because(kNoGpu);
  }
  const GpuProfile* const gpu = supervisor.gpu();
  const int threads = count_copying_threads(origin);
  OffloadPolicy& policy = runtime().offload_policy();
  std::optional<OffloadPolicy::Caller> caller(std::in_place, policy);
  OffloadPolicy::Choice choice = [&] {
    const FloatingPointScope floating_point;
    const std::uint64_t cpu_kind = reinterpret_cast<std::uintptr_t>(&origin.blas) +
                                   (static_cast<std::uint64_t>(threads) << 48);
    return policy.choose(problem, cpu_kind, caller->count(), gpu);
  }();
  std::optional<Supervisor::Interest> interest;
  if (choice.gpu) interest.emplace(supervisor);

  Execution execution =
      on_cpu_because(gpu != nullptr ? "it is faster" : "the GPU's start would not pay");
  if (gpu == nullptr && std::exchange(choice.gpu, false)) {
    supervisor.start({&problem, 1}, false);
    execution.reason =
        supervisor.state() == State::recovering ? "the GPU was busy" : kGpuIsStarting;
    if (may_cut && supervisor.state() == State::starting) {
      caller.reset();
      return run_while_gpu_starts(problem, options, origin, choice.cpu_seconds);
    }
  }
  const Stopwatch stopwatch;
  if (choice.gpu) {
    const auto route = [&](StagedCall& staged) {
      constexpr double kSecondsToLoadKernels = 0.025;
      return run_in_worker(
          staged, options, threads,
          kSecondsToLoadKernels + std::max(choice.cpu_seconds / 4, 2 * choice.gpu_seconds));
    };
    execution = try_gpu(problem, origin, route, false);
  } else {
    run_beside_worker(problem, origin);
  }
  const FloatingPointScope floating_point;
  policy.learn(choice, stopwatch.seconds());
  return execution;
}

// Makes what a choice needs, unless the heap is full.
bool can_weigh() {
  try {
    runtime().offload_policy();
    runtime().supervisor();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

void run_on_cpu(const Problem& problem, const Origin& origin) {
  if (origin.pass_on && !has_distant_lines(problem) && origin.pass_on()) return;
  multiply_on_host(problem, origin.blas.host_blas());
}

Execution run_on_gpu_if_possible(const Problem& problem, const CallOptions& options,
                                 const Origin& origin) {
  const double patience = runtime().settings().patience_seconds;
  const int threads = count_copying_threads(origin);
  const auto route = [&](StagedCall& staged) {
    if (runtime().programs_gpu()) return run_in_own_context(staged, options, threads);
    Supervisor& supervisor = runtime().supervisor();
    const Supervisor::Interest interest(supervisor);
    // The first wait is for a worker that may be ending.
    if (supervisor.state() == State::recovering) supervisor.wait_while_unsettled(patience);
    supervisor.start({}, true);
    supervisor.wait_while_unsettled(patience);
    // Where no worker can be had, the user would rather have CUDA start in the program.
    if (supervisor.state() == State::refused) return run_in_own_context(staged, options, threads);
    return run_in_worker(staged, options, threads, patience);
  };
  return try_gpu(problem, origin, route, true);
}

Execution run_where_faster(const Problem& problem, const CallOptions& options,
                           const Origin& origin) {
  if (can_weigh()) return weigh_and_run(problem, options, origin, true);
  run_on_cpu(problem, origin);
  return on_cpu_because(kNoGpu);
}

bool cut_routine(const Problem& problem, FunctionRef<void, const Problem&> run) {
  constexpr std::int64_t kSmallestSquare = 16;
  const Structure& structure = problem.structure;
  if (!structure.any() || (structure.has_square() && problem.k <= kSmallestSquare)) return false;
  lower(problem, ceil_div(problem.k, 2), run);
  return true;
}

}  // namespace fastgemm
