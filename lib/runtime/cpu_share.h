// How much of its machine a process may use, as its launcher and its user have said.
#pragma once

#include <functional>
#include <optional>

namespace fastgemm {

// Returns a variable's value, or null.
using Environment = std::function<const char*(const char*)>;

struct Cores {
  int allowed;  // to this process
  int online;
};

struct CpuShare {
  std::optional<int> local_rank;  // among the job's processes on this machine
  int cores = 1;
};

CpuShare find_cpu_share(const Environment& variable, Cores cores);

}  // namespace fastgemm
