// Checks and times one shape in one mode and memory: fastgemm's public call, and its peers.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/elements.h"
#include "tools/bench/machine.h"
#include "tools/bench/options.h"

namespace fastgemm::bench {

struct Trial {
  Shape shape;
  Mode mode;
  Memory memory;
};

struct Result {
  std::string asked;  // what the command line forced
  int slices;
  std::string kernel;
  Deviation deviation;
  double microseconds = 0;
};

struct PeerResult {
  std::string name;
  Deviation deviation;
  double microseconds = 0;
};

struct Measurement {
  std::vector<Result> ours;  // none if no kernel that was asked for can serve
  std::vector<PeerResult> peers;
  std::vector<std::string> notes;  // on peers that were left out
};

// Throws an Error with FASTGEMM_OUT_OF_MEMORY, or a bad_alloc, for a shape that does not fit.
Measurement measure(const Trial& trial, const Options& options, const Machine& machine);

}  // namespace fastgemm::bench
