// How one problem will run on one card.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/problem.h"
#include "plan/catalog.h"

namespace fastgemm {

// What happens to an operand before the kernel reads it.
enum class Prepass : std::uint8_t {
  none,
  align,      // copied so that its lines start on 128 bytes
  transpose,  // copied as K-major
  split,      // written as pairs of halves
};

struct Plan {
  const KernelSpec* kernel = nullptr;
  bool swapped = false;  // the kernel takes B for its A, and so computes the transpose of C
  Prepass prepass_a = Prepass::none;
  Prepass prepass_b = Prepass::none;
  std::int64_t slices = 1;  // of k, summed afterwards in a fixed order
  std::int64_t k_per_slice = 0;
  int cluster = 1;  // blocks, one above the other, that share their loads of B
  Extent panel;     // C is computed in parts this large, one after the other
  std::size_t workspace_bytes = 0;
  double microseconds = 0;      // as modelled
  bool chooses_format = false;  // the split looks at each tile's rows before it tries them
  bool guarded = true;          // only the test that shows why the guard is needed clears this
};

}  // namespace fastgemm
