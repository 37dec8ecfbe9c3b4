// The environment's settings.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/call_options.h"

namespace fastgemm {

inline constexpr std::size_t kLeastPinnedBytes = std::size_t{8} << 10;

// For each card.
struct StagingLimits {
  std::size_t pinned_bytes = std::size_t{256} << 20;
  std::size_t device_bytes = 0;  // 0 is half of what is free
  int threads = 1;
};

struct Settings {
  CallOptions defaults;
  StagingLimits staging;
  std::optional<int> gpu;
  std::optional<int> local_rank;  // among the job's processes on this machine
  int cpu_cores = 1;
  bool log = false;
  bool compare = false;
  std::string host_blas;
};

struct Cores {
  int allowed;  // to this process
  int online;
};

// `variable` returns a variable's value or null; `complain` gets one line for each bad value.
Settings parse_settings(const std::function<const char*(const char*)>& variable, Cores cores,
                        const std::function<void(const std::string&)>& complain);

// Read on first use. Throws only if the heap is full.
const Settings& settings();

}  // namespace fastgemm
