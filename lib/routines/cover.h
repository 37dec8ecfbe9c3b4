// Cuts a product that sets only a triangle of C into plain products.
#pragma once

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

// Covers what lies in the triangle, of the part of C at `first`, with rectangles. Each square on
// the diagonal is first offered to `square`, which returns whether it has dealt with it.
template <class Rectangle, class Square>
void cover(const Problem& problem, const Extent& first, const Extent& size,
           const Rectangle& rectangle, const Square& square) {
  const bool lower = problem.triangle == Triangle::lower;
  // The least and the greatest of row - column.
  const std::int64_t least = first.m - (first.n + size.n - 1);
  const std::int64_t most = first.m + size.m - 1 - first.n;
  if (problem.triangle == Triangle::none || (lower ? least >= 0 : most <= 0)) {
    return rectangle(problem.part(first, size));
  }
  if (lower ? most < 0 : least > 0) return;
  if (first.m == first.n && size.m == size.n && square(problem.part(first, size))) return;

  Extent half = size;
  Extent second = first;
  Extent rest = size;
  std::int64_t Extent::*const side = size.m >= size.n ? &Extent::m : &Extent::n;
  half.*side /= 2;
  second.*side += half.*side;
  rest.*side -= half.*side;
  cover(problem, first, half, rectangle, square);
  cover(problem, second, rest, rectangle, square);
}

template <class Rectangle>
void cover(const Problem& problem, const Rectangle& rectangle) {
  cover(problem, {}, problem.size(), rectangle, [](const Problem& /*square*/) { return false; });
}

}  // namespace fastgemm
