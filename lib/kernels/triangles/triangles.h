// The kernels at the bottom of the routines' recursion; see lib/routines.
#pragma once

#include "core/problem.h"
#include "kernels/launch.h"

namespace fastgemm {

// A block of threads keeps all values of this many right-hand sides in its registers.
constexpr int sides_per_block(int element_bytes) { return element_bytes > 8 ? 32 : 64; }

constexpr int largest_small_triangle(int element_bytes) { return 1024 / element_bytes; }

// Solves with a triangle of at most that size, or multiplies by it. Takes batches of pointers too.
void launch_small_triangle(const Queue& queue, const Problem& problem);

// Writes both halves of the problem's square operand, with l contiguous. A triangular one, which
// must be FP32, gets zeros.
void launch_fill_square(const Queue& queue, const Problem& problem, const Output& to);

inline constexpr int kLargestFilledTriangle = 2048;

// Follows a product with such a triangle. Those zeros make NaN of an Inf or a NaN in a right-hand
// side, so the results that are not finite are summed again without them.
void launch_redo_non_finite(const Queue& queue, const Problem& product);

void launch_real_diagonal(const Queue& queue, const Problem& problem);

}  // namespace fastgemm
