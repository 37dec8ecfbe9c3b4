// The types and math modes that the benchmark measures.
#pragma once

#include <array>
#include <string_view>

#include "core/problem.h"

namespace fastgemm::bench {

struct Mode {
  std::string_view name;
  Element type;
  Math math;
};

inline constexpr std::array<Mode, 5> kModes{{{"fp32", Element::f32, Math::fp32},
                                             {"strict", Element::f32, Math::strict},
                                             {"tf32", Element::f32, Math::tf32},
                                             {"f16", Element::f16, Math::fp32},
                                             {"bf16", Element::bf16, Math::fp32}}};

}  // namespace fastgemm::bench
