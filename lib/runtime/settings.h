// The environment's settings, and one call's changes to them.
#pragma once

#include <fastgemm/fastgemm.h>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cuda/device.h"
#include "plan/planner.h"

namespace fastgemm {

// Where calls on host memory run.
enum class Placement : std::uint8_t { automatic, gpu, cpu };
inline constexpr std::array<std::string_view, 3> kPlacementNames{"auto", "gpu", "cpu"};
inline constexpr std::array<std::string_view, 3> kMathNames{"fp32", "strict", "tf32"};

struct CallOptions {
  Placement placement = Placement::automatic;
  Math math = Math::fp32;
  PlanRequest request;
  Stream stream = nullptr;
};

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

// Throws an ArgumentError for a bad field. `options` may be null, or from an older or newer header.
CallOptions apply_options(CallOptions defaults, const fastgemm_options* options);

}  // namespace fastgemm
