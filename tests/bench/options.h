// The benchmark's command line.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.h"
#include "support/distributions.h"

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

struct Options {
  std::string shape_file;
  std::vector<std::string> groups;  // all, if empty
  std::vector<Mode> modes{kModes.begin(), kModes.end()};
  std::vector<std::string> kernels{"auto"};
  std::vector<int> slices{0};
  bool sweeps_slices = false;
  bool against_cutlass = false;
  testing::Data data = testing::Data::normal;
  int rounds = 7;
  int batch_microseconds = 3000;
  std::string csv_file;
  bool help = false;
};

extern const char* const kUsage;

// Throws a runtime_error that says what is wrong.
Options parse_options(const std::vector<std::string>& words);

}  // namespace fastgemm::bench
