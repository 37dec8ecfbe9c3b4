// How one problem will run on one card: all that the planner decides, and run_plan carries out.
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

// How a complex product becomes a real one; plan/complex_form.h has the layouts.
enum class ComplexForm : std::uint8_t { none, expand_b, expand_a, planar };

struct Plan {
  const KernelSpec* kernel = nullptr;
  bool swapped = false;  // the kernel takes B for its A, and so computes the transpose of C
  Prepass prepass_a = Prepass::none;
  Prepass prepass_b = Prepass::none;
  std::int64_t slices = 1;  // of k, summed afterwards in a fixed order
  std::int64_t k_per_slice = 0;
  Tuning tuning{};
  Extent part_size;  // C is computed in parts this large, one after the other
  // With a form, all of the above is for the real product that each such part of C becomes.
  ComplexForm form = ComplexForm::none;
  Extent complex_part_size{};
  std::size_t workspace_bytes = 0;
  double microseconds = 0;      // as modelled
  bool chooses_format = false;  // the f16x3 kernel looks at each tile's rows before it tries them
  bool guarded = true;          // only the test that shows why the guard is needed clears this
};

}  // namespace fastgemm
