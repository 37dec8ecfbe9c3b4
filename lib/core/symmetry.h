// Recognises a matrix times its own transpose, whose result programs expect to be symmetric.
#pragma once

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

enum class Symmetry : std::uint8_t { none, symmetric, hermitian };

// Whether each row of B is the same memory as that row of A. Conjugation aside.
inline bool has_one_operand(const Problem& problem) {
  const Operand& a = problem.a;
  const Operand& b = problem.b;
  const auto steps_alike = [&](std::int64_t batch, std::int64_t row, std::int64_t l) {
    return batch >= problem.batch || row >= problem.m || l >= problem.k ||
           a.offset(batch, row, l) == b.offset(batch, row, l);
  };
  // A problem that is only planned has no data.
  return a.data == b.data && a.data != nullptr && problem.m == problem.n &&
         a.has_pointers == b.has_pointers && steps_alike(1, 0, 0) && steps_alike(0, 1, 0) &&
         steps_alike(0, 0, 1);
}

// Of the sums. A triangle has no second half, and a bias along one axis leaves no symmetry.
inline Symmetry symmetry_of(const Problem& problem) {
  if (!has_one_operand(problem) || problem.triangle != Triangle::none || problem.structure.any() ||
      problem.fusion.bias.data != nullptr)
    return Symmetry::none;
  if (is_complex(problem.a.type) && problem.a.conjugate != problem.b.conjugate)
    return Symmetry::hermitian;
  return problem.m > 1 ? Symmetry::symmetric : Symmetry::none;
}

}  // namespace fastgemm
