// A matrix times its own transpose, as the product that gives the lower triangle of its sums. A
// last pass stores each sum on both sides of the diagonal. It mirrors sums and not results, so C's
// old values need not be symmetric.
#pragma once

#include "plan/plan.h"

namespace fastgemm::schemes::symmetric {

// What one square part of C on or below the diagonal becomes.
struct LowerHalf {
  Problem problem;
  Plan plan;                    // runs it in one part
  bool is_in_place;             // its results are final and lie in C; else its sums lie aside
  std::size_t workspace_bytes;  // for those sums; its plan's own follows
};

// The whole problem, with its parts cut down to those on and below the diagonal.
inline Problem below_diagonal(Problem problem) {
  problem.triangle = Triangle::lower;
  return problem;
}

// `workspace` may be null while planning, and `plan` empty.
LowerHalf lower_half_of(const Problem& part, const Plan& plan, void* workspace);

}  // namespace fastgemm::schemes::symmetric
