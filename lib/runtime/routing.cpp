#include "runtime/routing.h"

#include <sched.h>

namespace fastgemm {
namespace {

// Round figures for a current server. The card's arithmetic is taken at a modest card's rate.
constexpr double kCoreFlops = 40e9;
constexpr double kGpuFlops = 20e12;
constexpr double kCopyBytesPerSecond = 6e9;
constexpr double kGpuCallSeconds = 60e-6;
constexpr double kGpuStartSeconds = 0.25;

}  // namespace

bool Router::prefers_gpu(const Problem& problem, bool gpu_is_started) {
  const auto m = static_cast<double>(problem.m);
  const auto n = static_cast<double>(problem.n);
  const auto k = static_cast<double>(problem.k);
  const auto batch = static_cast<double>(problem.batch);
  const double flops = 2 * m * n * k * batch;
  const double bytes = batch * ((m + n) * k * size_of(problem.input) +
                                m * n * size_of(problem.c.type) * (problem.beta == 0 ? 1 : 2));
  const double saved = flops / (kCoreFlops * cpu_cores_) -
                       (kGpuCallSeconds + bytes / kCopyBytesPerSecond + flops / kGpuFlops);
  if (saved <= 0) return false;
  return gpu_is_started || seconds_forgone_.fetch_add(saved) + saved > kGpuStartSeconds;
}

int count_cpu_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace fastgemm
