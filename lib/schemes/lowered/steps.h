// The steps of a routine on the GPU. They all work in one workspace, one after the other.
#pragma once

#include "plan/planner.h"
#include "routines/lowering.h"

namespace fastgemm::schemes::lowered {

enum class Step : std::uint8_t { product, scaling, fill_square, small_triangle, real_diagonal };

inline std::int64_t leaf_of(const Plan& plan) { return plan.variant(); }

// The workspace starts with room for both halves of a symmetric leaf.
std::size_t bytes_of_square(const Problem& problem, std::int64_t leaf);

// A fill_square step comes just before the product whose operand is the start of `workspace`.
void for_each_step(const Problem& problem, const Plan& plan, void* workspace,
                   FunctionRef<void, Step, const Problem&> body);

Output square_in(void* workspace, const Problem& leaf);

// It needs at most `bytes`, unless even its smallest parts need more.
Plan plan_of_step(const Problem& product, const Plan& plan, std::size_t bytes);

}  // namespace fastgemm::schemes::lowered
