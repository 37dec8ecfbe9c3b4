// The workspace of an f16x3 product.
#pragma once

#include "kernels/repair/state.h"
#include "schemes/native/layout.h"

namespace fastgemm::schemes::f16x3 {

// A variant that is never proposed. Only the test that shows why the guard is needed sets it.
inline constexpr int kUnguarded = 1;

struct Layout : KernelLayout {
  Region summaries_a{};  // a row for each slice
  Region summaries_b{};
  Region repair_lists{};
  Region repair_jobs{};
  Region repair_panels{};
  // These four come last, and start at zero.
  Region marks{};  // its rows are words of columns
  Region repair_counts{};
  Region repair_masks{};
  Region repair_counters{};
};

// `part` is the part of the problem that runs at once.
Layout lay_out(const Problem& part, const Plan& plan);

}  // namespace fastgemm::schemes::f16x3
