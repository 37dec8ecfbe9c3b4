// Decides whether a product in host memory is worth sending to the card.
#pragma once

#include <atomic>

#include "core/problem.h"

namespace fastgemm {

class Router {
 public:
  explicit Router(int cpu_cores) : cpu_cores_(cpu_cores) {}

  // Until the card is started, says no until the time that it would have saved repays its start.
  bool prefers_gpu(const Problem& problem, bool gpu_is_started);

 private:
  int cpu_cores_;
  std::atomic<double> seconds_forgone_{0};
};

// The cores that this process may run on.
int count_cpu_cores();

}  // namespace fastgemm
