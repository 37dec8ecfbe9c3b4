#include "tools/bench/measure.h"

#include <fastgemm/fastgemm.h>

#include <algorithm>

#include "core/error.h"
#include "plan/planner.h"
#include "tools/bench/cutlass_peer.h"
#include "tools/bench/gpu.h"
#include "tools/bench/host_workload.h"
#include "tools/bench/problem_of.h"
#include "tools/bench/routines.h"
#include "tools/bench/timing.h"
#include "tools/native_routine.h"

namespace fastgemm::bench {
namespace {

struct Request {
  std::string kernel;
  int slices;
};

// A sweep would spend nearly all its time on plans that can never win.
std::vector<Request> sweep_of(const std::vector<std::string>& kernels, const Problem& problem,
                              const GpuProfile& gpu) {
  std::vector<Plan> plans;
  for (const std::string& name : kernels) {
    const KernelSpec* const spec = find_kernel(name);
    if (spec == nullptr) continue;
    for (const std::int64_t slices : slice_counts(*spec, problem, gpu))
      plans.push_back(require_plan(problem, gpu, {KernelFilter::only(*spec), {}, slices}));
  }
  double best = INFINITY;
  for (const Plan& plan : plans) best = std::min(best, plan.microseconds);
  std::vector<Request> requests;
  for (const Plan& plan : plans) {
    if (plan.microseconds < 1.8 * best + 6)
      requests.push_back({name_of(*plan.kernel), static_cast<int>(plan.slices.count)});
  }
  return requests;
}

std::vector<Request> requests_for(const Trial& trial, const Options& options,
                                  const Machine& machine) {
  const Problem problem = problem_of(trial.shape, trial.mode);
  std::vector<Request> requests;
  for (const std::string& name : options.kernels) {
    const KernelSpec* const spec = find_kernel(name);
    if (spec != nullptr && (options.sweeps_slices || !serves(*spec, problem))) continue;
    for (const int slices : options.slices) requests.push_back({name, slices});
  }
  if (options.sweeps_slices && machine.gpu) {
    const std::vector<Request> swept = sweep_of(options.kernels, problem, profile_of(*machine.gpu));
    requests.insert(requests.end(), swept.begin(), swept.end());
  }
  return requests;
}

// The library takes another kernel when the one that was asked for cannot serve.
bool was_granted(const Request& request, const std::string& kernel) {
  return request.kernel == "auto" || KernelFilter{request.kernel}.matches(kernel);
}

Multiply fastgemm_call(const Trial& trial, const Request& request, fastgemm_device device) {
  return [trial, request, device](const void* a, const void* b, void* c) {
    const auto& [shape, mode, memory] = trial;
    fastgemm_options options{};
    options.size = sizeof options;
    options.kernel = request.kernel == "auto" ? nullptr : request.kernel.c_str();
    options.split_k = request.slices;
    options.math = FASTGEMM_MATH_FP32 + static_cast<int>(mode.math);
    options.device = device;
    const auto type = static_cast<fastgemm_type>(mode.type);
    const auto op = [](bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; };
    const fastgemm_status status =
        mode.signature != Signature::GEMM
            ? call_native_routine(call_of_routine(trial, a, b, c), options)
            : fastgemm_gemm(type, type, FASTGEMM_COL_MAJOR, op(shape.transa), op(shape.transb),
                            shape.m, shape.n, shape.k, shape.alpha(), a, shape.lda(),
                            shape.m * shape.k, b, shape.ldb(), shape.n * shape.k, shape.beta(), c,
                            shape.m, shape.m * shape.n, shape.batch, &options);
    if (status != FASTGEMM_SUCCESS) throw Error(status, fastgemm_last_error());
  };
}

// The peer's time is that of its fastest call. It has none for a trial that is not its kind.
std::vector<Multiply> calls_of(Peer peer, const Trial& trial, const Machine& machine) {
  const bool on_host = trial.memory == Memory::host;
  if (trial.mode.signature != Signature::GEMM) {
    if (peer != (on_host ? Peer::blas : Peer::cublas)) return {};
    return {[&, on_host](const void* a, const void* b, void* c) {
      const Call call = call_of_routine(trial, a, b, c);
      on_host ? machine.blas->run_routine(call)
              : machine.cublas->run_routine(trial.mode.name, call);
    }};
  }
  if (peer == Peer::blas) {
    if (!on_host || !machine.blas->has(trial.mode.type)) return {};
    return {[&](const void* a, const void* b, void* c) {
      machine.blas->multiply(trial.shape, trial.mode.type, a, b, c);
    }};
  }
  if (peer == Peer::cutlass) {
    return on_host ? std::vector<Multiply>{} : cutlass_calls(trial.shape, trial.mode.type);
  }
  const Multiply call = [&](const void* a, const void* b, void* c) {
    machine.cublas->multiply(trial.shape, trial.mode.type, trial.mode.math, a, b, c);
  };
  return {on_host ? with_copies(call, trial.shape, trial.mode.type) : call};
}

std::unique_ptr<Workload> workload_for(const Trial& trial, const Machine& machine) {
  if (trial.mode.signature != Signature::GEMM) return routine_workload(trial);
  if (trial.memory == Memory::device)
    return device_workload(trial.shape, trial.mode.type, machine.cublas.get());
  return host_workload(trial.shape, trial.mode.type, machine.blas ? &*machine.blas : nullptr);
}

class Contest {
 public:
  Contest(const Trial& trial, const Options& options, const Machine& machine)
      : trial_(trial),
        options_(options),
        machine_(machine),
        tolerance_(trial.mode, trial.shape.k),
        workload_(workload_for(trial, machine)) {}

  void enter(Peer peer) {
    const std::string name = std::array{"cuBLAS", "CUTLASS", "BLAS"}[static_cast<int>(peer)];
    try {
      const std::vector<Multiply> calls = calls_of(peer, trial_, machine_);
      if (calls.empty()) return;
      Deviation deviation;
      for (const Multiply& call : calls) deviation = check(call);
      for (const Multiply& call : calls) {
        contenders_.push_back({call});
        peer_of_contender_.push_back(measurement_.peers.size());
      }
      measurement_.peers.push_back({name, deviation, INFINITY});
    } catch (const std::runtime_error& error) {
      measurement_.notes.push_back(name + " is left out: " + error.what());
    }
  }

  // After all the peers.
  void enter(const Request& request) {
    const Multiply call = fastgemm_call(trial_, request, options_.device);
    const Deviation deviation = check(call);
    const std::string kernel = fastgemm_last_kernel();
    if (!was_granted(request, kernel)) return;
    contenders_.push_back({call, request.kernel != "auto"});
    measurement_.ours.push_back({request.kernel, request.slices, kernel, deviation});
  }

  Measurement run() {
    if (measurement_.ours.empty()) return {};
    const bool is_routed = trial_.memory == Memory::host && machine_.gpu;
    (is_routed ? time_apart : time_interleaved)(contenders_, *workload_, options_);
    auto contender = contenders_.begin();
    for (const std::size_t peer : peer_of_contender_) {
      double& best = measurement_.peers[peer].microseconds;
      best = std::min(best, contender++->median());
    }
    for (Result& result : measurement_.ours) {
      result.microseconds = contender->median();
      // The router learns, so the timed calls may have run elsewhere than the first.
      if (is_routed && result.deviation.is_right()) {
        result.deviation = workload_->check(contender->multiply, tolerance_);
        result.kernel = fastgemm_last_kernel();
      }
      ++contender;
    }
    return measurement_;
  }

 private:
  // A beta needs the product in C, which the planner's own choice puts there first.
  Deviation check(const Multiply& call) {
    if (!trial_.shape.has_beta) return workload_->check(call, tolerance_);
    Trial first = trial_;
    first.shape.has_beta = false;
    const Multiply set_c = fastgemm_call(first, {"auto", 0}, options_.device);
    const auto both = [&](const void* a, const void* b, void* c) {
      set_c(a, b, c);
      call(a, b, c);
    };
    return workload_->check(both, tolerance_);
  }

  const Trial& trial_;
  const Options& options_;
  const Machine& machine_;
  Tolerance tolerance_;
  std::unique_ptr<Workload> workload_;
  std::vector<Contender> contenders_;
  std::vector<std::size_t> peer_of_contender_;
  Measurement measurement_;
};

}  // namespace

Measurement measure(const Trial& trial, const Options& options, const Machine& machine) {
  const std::vector<Request> requests = requests_for(trial, options, machine);
  if (requests.empty()) return {};
  Contest contest(trial, options, machine);
  for (const Peer peer : machine.peers) contest.enter(peer);
  for (const Request& request : requests) contest.enter(request);
  return contest.run();
}

}  // namespace fastgemm::bench
