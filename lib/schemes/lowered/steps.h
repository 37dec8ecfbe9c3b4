// The steps of a routine on the GPU. They all work in one workspace, one after the other.
//
// A symmetric leaf is filled out to a square there, and multiplied. So is a large triangular one.
// Where its results overwrite its right-hand sides, those are copied first, a part of them at a
// time.
#pragma once

#include "plan/planner.h"
#include "routines/lowering.h"

namespace fastgemm::schemes::lowered {

enum class Step : std::uint8_t {
  product,
  scaling,
  fill_square,
  copy_sides,
  redo_non_finite,
  small_triangle,
  real_diagonal
};

inline std::int64_t leaf_of(const Plan& plan) { return plan.variant(); }

bool fills_triangles(const Problem& problem, std::int64_t leaf);

// The start of the workspace, which holds what the leaves need. The products get the rest.
struct LeafSpace {
  Output square;
  Output sides;
  std::size_t bytes;
};
LeafSpace leaf_space(const Problem& problem, const Plan& plan, void* workspace);

// The problem of a fill_square or a copy_sides step still has the caller's operands.
void for_each_step(const Problem& problem, const Plan& plan, void* workspace,
                   FunctionRef<void, Step, const Problem&> body);

// For a product among the steps of `routine`. It needs at most `bytes`, unless even its smallest
// parts need more.
Plan plan_of_step(const Problem& product, const Problem& routine, const Plan& plan,
                  std::size_t bytes);

}  // namespace fastgemm::schemes::lowered
