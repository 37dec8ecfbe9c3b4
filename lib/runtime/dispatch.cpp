#include "runtime/dispatch.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <initializer_list>

#include "core/error.h"
#include "cuda/probe.h"
#include "host/host_gemm.h"
#include "runtime/device_gemm.h"
#include "runtime/routing.h"
#include "runtime/staging.h"

namespace fastgemm {
namespace {

constexpr const char* kHostKernel = "host";

// Keeps the arithmetic of the planner and the driver out of the caller's floating-point flags.
class FloatingPointScope {
 public:
  FloatingPointScope() {
    std::feholdexcept(&saved_);
    std::fesetround(FE_TONEAREST);
  }
  FloatingPointScope(const FloatingPointScope&) = delete;
  FloatingPointScope& operator=(const FloatingPointScope&) = delete;
  ~FloatingPointScope() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

struct Whereabouts {
  OnHost on_host;
  int ordinal;

  bool all_host() const { return on_host.a && on_host.b && on_host.c; }
  bool any_host() const { return on_host.a || on_host.b || on_host.c; }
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

bool wants_gpu(const Problem& problem, const CallOptions& options) {
  if (options.placement != Placement::automatic) return options.placement == Placement::gpu;
  const KernelFilter& filter = options.request.filter;
  if (filter.restricts() && std::any_of(kCatalog.begin(), kCatalog.end(), [&](const auto& spec) {
        return filter.admits(spec) && serves(spec, problem);
      })) {
    return true;
  }
  static Router router(count_cpu_cores());
  return router.prefers_gpu(problem, any_device_open());
}

const char* run_on_gpu(const Problem& problem, const Whereabouts& where, const CallOptions& options,
                       Surface surface, bool& c_is_intact) {
  const FloatingPointScope floating_point;
  Device& device = open_device(where.ordinal);
  const DeviceScope scope(device);
  if (where.any_host())
    return multiply_staged(device, problem, where.on_host, options, c_is_intact);
  const char* const kernel = queue_on_device(device, problem, options);
  if (surface == Surface::blas) device.synchronize(options.stream);
  return kernel;
}

// Returns null if the CPU has to do it after all.
const char* try_gpu(const Problem& problem, const Whereabouts& where, const CallOptions& options,
                    Surface surface) {
  bool c_is_intact = true;
  try {
    return run_on_gpu(problem, where, options, surface, c_is_intact);
  } catch (const Error& error) {
    if (!where.all_host() || !c_is_intact) throw;
    static std::atomic_flag told;
    const bool asked = options.placement == Placement::gpu || options.request.filter.restricts();
    if (asked && !told.test_and_set()) {
      print_message(std::string("using the CPU, not the GPU: ") + error.what());
    }
    return nullptr;
  }
}

}  // namespace

const HostBlas& host_blas() {
  static const auto* const blas = new HostBlas(settings().host_blas);  // outlives exit handlers
  return *blas;
}

const char* dispatch(const Problem& problem, const CallOptions& options, Surface surface) {
  if (!problem.changes_c()) return kHostKernel;
  const Probe probe;
  const Whereabouts where = locate_operands(probe, problem);
  if (where.any_host() && surface == Surface::native) probe.wait_for(options.stream);

  if (!where.all_host() || (problem.reads_inputs() && wants_gpu(problem, options))) {
    if (const char* const kernel = try_gpu(problem, where, options, surface)) return kernel;
  }
  if (problem.reads_inputs()) {
    multiply_on_host(problem, host_blas());
  } else {
    scale_on_host(problem);
  }
  return kHostKernel;
}

}  // namespace fastgemm
