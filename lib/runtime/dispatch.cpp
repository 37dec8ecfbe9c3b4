#include "runtime/dispatch.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <initializer_list>

#include "core/call.h"
#include "core/error.h"
#include "cuda/probe.h"
#include "host/host_gemm.h"
#include "runtime/cards.h"
#include "runtime/device_gemm.h"
#include "runtime/floating_point_scope.h"
#include "runtime/routing.h"
#include "runtime/settings.h"
#include "runtime/staging/pipeline.h"
#include "runtime/stopwatch.h"

namespace fastgemm {
namespace {

// Set once the card's start has been paid for, even if in vain.
std::atomic<bool> gpu_was_tried{false};

struct Whereabouts {
  OnHost on_host;
  int ordinal;
};

Whereabouts locate_operands(const Probe& probe, const Problem& problem) {
  const Location c = probe.locate(problem.c.data);
  // Inputs that are not read may point anywhere.
  const Location a = problem.reads_inputs() ? probe.locate(problem.a.data) : c;
  const Location b = problem.reads_inputs() ? probe.locate(problem.b.data) : c;
  int ordinal = kCurrentDevice;
  for (const Location& each : {a, b, c}) {
    if (each.memory != Memory::device) continue;
    if (ordinal != kCurrentDevice && ordinal != each.ordinal) {
      throw ArgumentError("the matrices are on different cards, " + std::to_string(ordinal) +
                          " and " + std::to_string(each.ordinal));
    }
    ordinal = each.ordinal;
  }
  return {{a.memory == Memory::host, b.memory == Memory::host, c.memory == Memory::host}, ordinal};
}

// Only the 64-bit BLAS names take such sizes, because the program's own BLAS would.
bool too_large_for_kernels(const Problem& problem) {
  return std::max({problem.m, problem.n, problem.k}) > kMaxSize;
}

bool gpu_is_demanded(const Problem& problem, const CallOptions& options) {
  if (options.placement != Placement::automatic) return options.placement == Placement::gpu;
  const KernelFilter& filter = options.request.filter;
  return filter.restricts() && std::ranges::any_of(kCatalog, [&](const KernelSpec& spec) {
           return filter.admits(spec) && serves(spec, problem);
         });
}

// For a job with a matrix on the card, where the CPU cannot stand in.
Served run_near_card(const Job& job, const Whereabouts& where, const CallOptions& options,
                     Surface surface) {
  if (too_large_for_kernels(job.problem)) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "a size over " + std::to_string(kMaxSize) + " needs all matrices in host memory");
  }
  const FloatingPointScope floating_point;
  Device& device = open_device(where.ordinal);
  const DeviceScope scope(device);
  Served served{.card = where.ordinal};
  if (where.on_host.any() || (job.triangle != Triangle::none && job.problem.reads_inputs())) {
    device.synchronize(options.stream);
    const StationLease lease(device);
    served.kernel = StagedJob(job, where.on_host).run(lease.station(), options.request);
    return served;
  }
  cover(job, [&](const Problem& part) { served.kernel = queue_on_device(device, part, options); });
  if (surface == Surface::blas) device.synchronize(options.stream);
  return served;
}

// For a job in host memory. Whatever the card fails to do, the CPU does.
Served try_card(const Job& job, const CallOptions& options, const Binding& caller, bool demanded) {
  StagedJob staged(job, {true, true, true});
  try {
    const FloatingPointScope floating_point;
    gpu_was_tried = true;
    const int card = choose_card(settings());
    Device& device = open_device(card);
    const StationLease lease(device);
    const DeviceScope scope(device);
    return {staged.run(lease.station(), options.request), card};
  } catch (const std::exception& error) {
    static std::atomic_flag told;
    if (demanded && !told.test_and_set()) {
      // Not print_message, which allocates: memory may be what ran out.
      static_cast<void>(
          std::fprintf(stderr, "fastgemm: using the CPU, not the GPU: %s\n", error.what()));
    }
  }
  staged.for_each_unfinished([&](const Extent& first, const Extent& size) {
    multiply_on_host(job, first, size, caller.blas());
  });
  return {};
}

Served run_where_faster(const Job& job, const CallOptions& options, const Binding& caller) {
  static Router router(settings().cpu_cores, settings().staging.threads);
  static std::atomic<int> callers{0};
  struct Visit {
    int count = ++callers;
    ~Visit() { --callers; }
  } const visit;

  const Router::Choice choice =
      router.choose(job, &caller, visit.count, gpu_was_tried || any_device_open());
  const Stopwatch stopwatch;
  Served served;
  if (choice.gpu) {
    served = try_card(job, options, caller, false);
  } else {
    multiply_on_host(job, caller.blas());
  }
  router.learn(choice, stopwatch.seconds());
  return served;
}

}  // namespace

Served dispatch(const Job& job, const CallOptions& options, Surface surface,
                const Binding& caller) {
  const Problem& problem = job.problem;
  if (!problem.changes_c()) return {};
  const Probe probe;
  const Whereabouts where = locate_operands(probe, problem);
  if (where.on_host.any() && surface == Surface::native) probe.wait_for(options.stream);
  if (!where.on_host.all()) return run_near_card(job, where, options, surface);

  if (!problem.reads_inputs()) {
    cover(job, scale_on_host);
    return {};
  }
  if (!too_large_for_kernels(problem)) {
    if (gpu_is_demanded(problem, options)) return try_card(job, options, caller, true);
    if (options.placement == Placement::automatic && !Router::is_small(job)) {
      return run_where_faster(job, options, caller);
    }
  }
  multiply_on_host(job, caller.blas());
  return {};
}

bool in_host_memory(const Job& job) { return locate_operands(Probe(), job.problem).on_host.all(); }

}  // namespace fastgemm
