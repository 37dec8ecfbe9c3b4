#include "runtime/execute.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/call.h"
#include "core/error.h"
#include "host/host_gemm.h"
#include "plan/scheme.h"
#include "runtime/device_gemm.h"
#include "runtime/floating_point_scope.h"
#include "runtime/host_memory.h"
#include "runtime/lower_on_host.h"
#include "runtime/operand_location.h"
#include "runtime/runtime.h"
#include "staging/pipeline.h"

namespace fastgemm {
namespace {

constexpr const char* kTooSmall = "too small";
constexpr const char* kNothingToMultiply = "nothing to multiply";

// Only the 64-bit BLAS names take such sizes, because the program's own BLAS would.
bool too_large_for_kernels(const Problem& problem) {
  return std::max({problem.m, problem.n, problem.k, problem.batch}) > kMaxSize;
}

bool gpu_is_demanded(const Problem& problem, const CallOptions& options) {
  if (options.placement != Placement::automatic) return options.placement == Placement::gpu;
  return options.request.filter.chooses_for(problem);
}

Execution ran_on_gpu(const Plan& plan, int gpu) { return {kernel_name(plan), gpu, plan}; }

// For a problem with a matrix on the GPU, where the CPU cannot stand in.
Execution run_on_gpu(const Problem& problem, const OperandLocations& where,
                     const CallOptions& options, Completion completion) {
  if (too_large_for_kernels(problem)) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                fmt::format("a size over {} needs all matrices in host memory", kMaxSize));
  }
  const FloatingPointScope floating_point;
  Device& device = runtime().open_gpu(where.ordinal);
  const DeviceScope scope(device);
  if (where.on_host.any()) {
    device.synchronize(options.stream);
    const StagingLock staging = runtime().lock_staging(device);
    return ran_on_gpu(StagedCall(problem, where.on_host).run(staging.buffers, options.request),
                      where.ordinal);
  }
  Execution execution{"simt_scale", where.ordinal};
  if (problem.reads_inputs() || problem.structure.any()) {
    execution = ran_on_gpu(queue_on_device(device, problem, options), where.ordinal);
  } else {
    device.store(problem, {}, options.stream);
  }
  if (completion == Completion::synchronous) device.synchronize(options.stream);
  return execution;
}

Execution run_whole_or_cut(const Problem& problem, const OperandLocations& where,
                           const CallOptions& options, const Origin& origin) {
  try {
    return run_on_gpu(problem, where, options, origin.completion);
  } catch (const DoesNotFit&) {
    Execution execution;
    const auto run_step = [&](const Problem& step) {
      const Execution of_step = execute(step, options, {origin.blas, Completion::synchronous});
      if (step.reads_inputs()) execution = of_step;
    };
    if (!cut_routine(problem, run_step)) throw;
    return execution;
  }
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
  if (!problem.changes_c() && !problem.structure.any()) return on_cpu_because(kNothingToMultiply);
  Probe probe(stream_of(options, origin));
  if (problem.c.has_pointers && probe.locate(problem.c.data).memory == Memory::host)
    return execute_one_by_one(problem, options, origin);
  const OperandLocations where = locate_operands(probe, problem);
  if (where.on_host.any()) probe.wait_for_stream();
  if (!where.on_host.all()) return run_whole_or_cut(problem, where, options, origin);

  if (problem.fusion.any()) return execute_and_fuse_on_host(problem, options, origin);
  if (!problem.reads_inputs()) {
    multiply_on_host(problem, HostBlas());  // which needs no BLAS
    return on_cpu_because(kNothingToMultiply);
  }
  if (const char* const reason = plainly_suits_cpu(problem, options)) {
    run_on_cpu(problem, origin);
    return on_cpu_because(reason);
  }
  return gpu_is_demanded(problem, options) ? run_on_gpu_if_possible(problem, options, origin)
                                           : run_where_faster(problem, options, origin);
}

}  // namespace fastgemm
