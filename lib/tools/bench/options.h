// The words after `fastgemm bench`.
#pragma once

#include <fastgemm/fastgemm.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/bench/dataset.h"
#include "tools/bench/mode.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

enum class Memory : std::uint8_t { device, host };
inline constexpr std::array<std::string_view, 2> kMemoryNames{"device", "host"};

enum class Peer : std::uint8_t { cublas, cutlass, blas };

struct Options {
  std::vector<Shape> shapes;
  bool shapes_were_typed = true;  // all of them, rather than read or made up
  std::vector<Memory> memories;   // empty, like the modes, for the default
  std::vector<Mode> modes;
  std::optional<std::vector<Peer>> peers;    // unset for those that can be loaded
  std::vector<std::string> kernels{"auto"};  // "auto", families, and names from the catalog
  std::vector<int> slices{0};
  bool sweeps_slices = false;
  fastgemm_device device = FASTGEMM_DEVICE_DEFAULT;
  // These three are already applied to the shapes.
  std::size_t shapes_per_beta = 0;  // 0 for none
  std::vector<std::string> groups;
  std::vector<Dataset> datasets;
  int rounds = 7;
  int batch_microseconds = 3000;
  std::string csv_file;

  bool forces_kernels() const {
    return kernels != std::vector<std::string>{"auto"} || slices != std::vector{0} || sweeps_slices;
  }
};

// Also reads the shape files. Throws an InputError that says what is wrong.
Options parse_options(std::span<char*> words);

// One line for each flag.
std::string describe_options();

}  // namespace fastgemm::bench
