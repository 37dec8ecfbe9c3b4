// How calls are timed: each figure is the median of batches of calls.
#pragma once

#include <vector>

#include "tools/bench/options.h"
#include "tools/bench/workload.h"

namespace fastgemm::bench {

struct Contender {
  Multiply multiply;
  bool is_forced = false;  // a kernel that the planner did not choose
  int calls = 0;           // in a batch
  std::vector<double> times{};

  double median();
};

// One batch of each in turn, so that all meet the same clock rate and temperature.
void time_interleaved(std::vector<Contender>& contenders, Workload& workload,
                      const Options& options);

// Each after a pause, since a BLAS's threads spin for a while after a call, and would slow the
// threads that copy to the GPU.
void time_apart(std::vector<Contender>& contenders, Workload& workload, const Options& options);

}  // namespace fastgemm::bench
