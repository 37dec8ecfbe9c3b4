// How one call is to run: the settings' defaults, with the caller's changes to them.
#pragma once

#include <fastgemm/fastgemm.h>

#include <array>
#include <span>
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
  bool is_left_out = false;  // by FASTGEMM_ROUTINES
  Math math = Math::fp32;
  PlanRequest request;
  Stream stream = nullptr;
  std::span<std::byte> workspace;  // the caller's; its data is null if there is none
};

// Throws an ArgumentError for a bad field. `options` may be null, or from an older or newer header.
CallOptions apply_options(CallOptions defaults, const fastgemm_options* options);

}  // namespace fastgemm
