// A complex product as a real one, so that it runs on the real kernels and keeps their promises.
//
// A K-major complex operand already is a real one with 2k columns, re and im in turn. The other
// operand is then expanded, each value to the block [re -im; im re]. If B is the one, the real
// result is C as it lies in memory.
//
// An MN-major operand already is a real one with twice the rows, which is called planar. A K-major
// one can be rewritten so. The result then has four sums for each element, which a last pass
// combines.
#pragma once

#include "kernels/passes/complex_form.h"
#include "plan/plan.h"

namespace fastgemm {

struct RealProduct {
  Problem problem;
  Rewrite of_a;
  Rewrite of_b;
  bool needs_combining;         // its C is in the workspace
  double bytes_moved;           // by the passes before and after it
  std::size_t workspace_bytes;  // for those; the real plan's own follows
};

bool can_take_form(const Problem& problem, ComplexForm form);

// `workspace` may be null while planning.
RealProduct as_real_product(const Problem& problem, ComplexForm form, void* workspace);

inline ComplexForm form_of(const Plan& plan) { return static_cast<ComplexForm>(plan.variant()); }

// The real product's plan, given the complex one's. It runs in one part.
inline Plan plan_of(const RealProduct& real, const Plan& plan) {
  Plan inner = plan.inner();
  inner.part_size = real.problem.size();
  inner.workspace_bytes -= real.workspace_bytes;
  return inner;
}

}  // namespace fastgemm
