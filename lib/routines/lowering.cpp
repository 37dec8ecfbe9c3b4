#include "routines/lowering.h"

#include <algorithm>
#include <utility>

#include "core/integer.h"

namespace fastgemm {
namespace {

// The coordinate of C that runs along the square operand.
std::int64_t Extent::*along(const Problem& problem) {
  return problem.structure.is_b ? &Extent::n : &Extent::m;
}

// The same memory, read with its two indices exchanged.
Operand mirrored(Operand operand, bool conjugates) {
  operand.major = operand.major == Major::k ? Major::mn : Major::k;
  operand.conjugate = operand.conjugate != conjugates;
  return operand;
}

void lower_triangle_of_c(const Problem& problem, RunStep run) {
  const bool is_hermitian = problem.structure.is_hermitian;
  const Problem real_diagonal{.m = problem.m,
                              .n = problem.n,
                              .alpha = 0,
                              .beta = 1,
                              .a = {.type = problem.a.type},
                              .b = {.type = problem.b.type},
                              .c = problem.c,
                              .triangle = problem.triangle,
                              .structure = {Operation::real_diagonal}};
  // Those parts may hold anything, and a complex product would mix a NaN into the real ones.
  if (is_hermitian && problem.beta != 0) run(real_diagonal);
  Problem product = problem;
  product.structure = {};
  run(product);
  if (problem.structure.operation == Operation::rank_2k) {
    std::swap(product.a, product.b);
    if (is_hermitian) {
      std::swap(product.a.conjugate, product.b.conjugate);
      product.alpha.im = -product.alpha.im;
    }
    product.beta = 1;
    run(product);
  }
  if (is_hermitian) run(real_diagonal);
}

}  // namespace

bool runs_backwards(const Problem& problem) {
  const Structure& structure = problem.structure;
  return structure.is_triangular() &&
         (structure.stored == Triangle::upper) == (structure.operation == Operation::solve);
}

Operand right_sides_in_c(const Problem& problem) {
  const Output& c = problem.c;
  return {c.data, c.ld,          c.batch_stride, problem.structure.is_b ? Major::k : Major::mn,
          c.type, c.has_pointers};
}

void lower_part(const Problem& problem, const Extent& first, const Extent& size, RunStep run) {
  const Structure& structure = problem.structure;
  const std::int64_t begin = first.*along(problem);
  const std::int64_t end = std::min(begin + size.*along(problem), problem.k);

  // Multiplies by the square operand's columns before the diagonal block, or by those after it.
  const auto run_beside = [&](Triangle side, Scalar alpha, Scalar beta) {
    Problem whole = problem;
    if (side != structure.stored) whole.square() = mirrored(whole.square(), structure.is_hermitian);
    const Problem rows = whole.part(first, size);
    Problem product = side == Triangle::lower ? rows.chunk(0, begin) : rows.chunk(end, problem.k);
    product.structure = {};
    product.alpha = alpha;
    product.beta = beta;
    if (product.k != 0) run(product);
    return product.k != 0;
  };
  Problem diagonal = problem.part(first, size).chunk(begin, end - begin);
  if (structure.operation == Operation::solve) {
    if (run_beside(structure.stored, -1, problem.alpha)) diagonal.alpha = 1;
    return run(diagonal);
  }
  run(diagonal);
  run_beside(structure.stored, problem.alpha, 1);
  if (structure.operation == Operation::symmetric)
    run_beside(flipped(structure.stored), problem.alpha, 1);
}

void lower(const Problem& problem, std::int64_t leaf, RunStep run) {
  if (!problem.structure.has_square()) return lower_triangle_of_c(problem, run);
  if (problem.k <= leaf) return run(problem);

  // Whole leaves come first, which keeps every block as aligned as the matrix.
  Extent half = problem.size();
  half.*along(problem) = ceil_div(problem.k, 2 * leaf) * leaf;
  Extent corners[2];
  corners[runs_backwards(problem) ? 0 : 1].*along(problem) = half.*along(problem);
  for (const Extent& corner : corners) {
    lower_part(problem, corner, half, [&](const Problem& step) {
      step.structure.any() ? lower(step, leaf, run) : run(step);
    });
  }
}

}  // namespace fastgemm
