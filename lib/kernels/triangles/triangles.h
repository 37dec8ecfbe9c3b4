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

// Writes both halves of the problem's symmetric or Hermitian operand, with l contiguous.
void launch_fill_square(const Queue& queue, const Problem& problem, const Output& to);

void launch_real_diagonal(const Queue& queue, const Problem& problem);

}  // namespace fastgemm
