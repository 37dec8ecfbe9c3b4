// Rewrites each routine of Level 3 as simpler steps, most of which are plain products. The GPU, the
// CPU and the cutting of matrices that do not fit all go through these functions.
//
// A square operand is cut in two. That leaves two routines of half the size on its diagonal, and
// products with the block beside them. For a lower triangle:
//
//   solve:     X1 = T11 \ B1,   B2 -= T21 X1,   X2 = T22 \ B2
//   multiply:  B2 = T22 B2,     B2 += T21 B1,   B1 = T11 B1
#pragma once

#include "core/function_ref.h"
#include "core/problem.h"

namespace fastgemm {

using RunStep = FunctionRef<void, const Problem&>;

// Gives `run` the steps in order. Those that are not plain products or scalings of C either make a
// diagonal real, or have a square operand with a side of at most `leaf`. `problem` is no batch,
// unless it is such a step already.
void lower(const Problem& problem, std::int64_t leaf, RunStep run);

// For a square operand: whether the last results along it must be computed first. A solve needs the
// results before, and a product in place the values that those would overwrite.
bool runs_backwards(const Problem& problem);

// For a square operand: the steps that give one part of C, once all that must come first is done.
void lower_part(const Problem& problem, const Extent& first, const Extent& size, RunStep run);

// In its multiply-adds, beside a plain product of its sizes.
constexpr bool is_half_a_product(const Problem& problem) {
  return problem.structure.is_triangular() ||
         (problem.triangle != Triangle::none && problem.structure.operation != Operation::rank_2k);
}

// The right-hand sides of a triangular routine that works in place.
Operand right_sides_in_c(const Problem& problem);

}  // namespace fastgemm
