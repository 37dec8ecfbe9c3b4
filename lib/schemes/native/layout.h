// The workspace that any kernel of the catalog may need for one part of a product.
#pragma once

#include "plan/plan.h"
#include "plan/workspace.h"

namespace fastgemm {

struct KernelLayout {
  Region a;  // after their pre-passes; a split operand's strides are in halves
  Region b;
  Region partial_sums;            // one matrix for each slice of each product
  std::size_t operand_bytes = 0;  // a and b come first
  Arena arena;                    // from which a scheme may take more
};

KernelLayout lay_out_kernel(const Problem& part, const Plan& plan);

}  // namespace fastgemm
