// The parts of a plan that kernels see. They stand apart, so that a change to the planner rebuilds
// no kernel.
#pragma once

#include <cstdint>

namespace fastgemm {

// What happens to an operand before the kernel reads it.
enum class Prepass : std::uint8_t {
  none,
  align,      // copied with a leading dimension that is a multiple of 128 bytes
  transpose,  // copied as K-major
  split,      // written as pairs of halves
};

// Slices of k that the blocks of one cluster take, and add up among themselves. To all else, such a
// product has a single slice.
struct ClusterSlices {
  int count = 1;
  int k_each = 0;
};

// None of these depends on the data, and only `sum_length` changes a result.
struct Tuning {
  int sum_length = 0;  // k that a tiled SIMT kernel sums before it adds to its totals; 0 is all
  // The rest is for kernels that load by TMA.
  int cluster = 1;   // blocks, one above the other, that share their loads of B
  int clusters = 0;  // that are launched; each takes many tiles
  // Whether the L2 cache should drop this matrix first. A and B are in the kernel's order.
  bool evicts_a = false;
  bool evicts_b = false;
  bool evicts_c = false;
};

}  // namespace fastgemm
