// The benchmark's CSV files, as plans with their measured times.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace fastgemm::bench {

struct Sample {
  Problem problem;
  Plan plan;
  DeviceInfo device;
  double microseconds;
  const double* cpu_slowness = nullptr;  // of the machine that measured it
  double weight = 0.02;                  // in the fit; this much for a hopeless plan
};

// The plans that were measured for each card, shape and mode.
using Sweeps = std::map<std::string, std::vector<Sample>>;

// Takes the rows of `--split-k sweep`, and passes over all others.
void read_sweep(const std::string& path, Sweeps& sweeps);

}  // namespace fastgemm::bench
