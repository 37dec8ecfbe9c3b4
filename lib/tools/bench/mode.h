// The types and math modes that the benchmark measures.
#pragma once

#include <array>
#include <string_view>

#include "core/call.h"

namespace fastgemm::bench {

struct Mode {
  std::string_view name;
  Element type;
  Math math;
  Signature signature = Signature::GEMM;
};

inline constexpr auto kModes = std::to_array<Mode>({{"fp32", Element::f32, Math::fp32},
                                                    {"strict", Element::f32, Math::strict},
                                                    {"tf32", Element::f32, Math::tf32},
                                                    {"f16", Element::f16, Math::fp32},
                                                    {"bf16", Element::bf16, Math::fp32},
                                                    {"f64", Element::f64, Math::fp32},
                                                    {"c32", Element::c32, Math::fp32},
                                                    {"c64", Element::c64, Math::fp32}});
inline constexpr int kDefaultModes = 5;

}  // namespace fastgemm::bench
