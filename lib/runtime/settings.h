// The environment's settings, and one call's changes to them.
#pragma once

#include <fastgemm/fastgemm.h>

#include <array>
#include <functional>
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

struct Settings {
  CallOptions defaults;
  bool log = false;
  std::string host_blas;
};

// `variable` returns a variable's value or null; `complain` gets one line for each bad value.
Settings parse_settings(const std::function<const char*(const char*)>& variable,
                        const std::function<void(const std::string&)>& complain);

// Read on first use.
const Settings& settings();

// Throws an ArgumentError for a bad field. `options` may be null, or from an older or newer header.
CallOptions apply_options(CallOptions defaults, const fastgemm_options* options);

}  // namespace fastgemm
