// A product, and what the runtime must know about it beyond what kernels do.
#pragma once

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

// The part of a row-major C that a job may touch, with the diagonal.
enum class Triangle : std::uint8_t { none, lower, upper };

struct Job {
  Problem problem;
  Triangle triangle = Triangle::none;  // if it is set, B is A and there is no batch
  bool row_major = false;              // as the caller spelled it

  Extent size() const { return {problem.batch, problem.m, problem.n}; }
};

// Covers what lies in the triangle, of the part of C at `first`, with rectangles. Each square on
// the diagonal is first offered to `square`, which returns whether it has dealt with it.
template <class Rectangle, class Square>
void cover(const Job& job, const Extent& first, const Extent& size, const Rectangle& rectangle,
           const Square& square) {
  const bool lower = job.triangle == Triangle::lower;
  // The least and the greatest of row - column.
  const std::int64_t least = first.m - (first.n + size.n - 1);
  const std::int64_t most = first.m + size.m - 1 - first.n;
  if (job.triangle == Triangle::none || (lower ? least >= 0 : most <= 0)) {
    return rectangle(job.problem.part(first, size));
  }
  if (lower ? most < 0 : least > 0) return;
  if (first.m == first.n && size.m == size.n && square(job.problem.part(first, size))) return;

  Extent half = size;
  Extent second = first;
  Extent rest = size;
  std::int64_t Extent::*const side = size.m >= size.n ? &Extent::m : &Extent::n;
  half.*side /= 2;
  second.*side += half.*side;
  rest.*side -= half.*side;
  cover(job, first, half, rectangle, square);
  cover(job, second, rest, rectangle, square);
}

template <class Rectangle>
void cover(const Job& job, const Rectangle& rectangle) {
  cover(job, {}, job.size(), rectangle, [](const Problem& /*square*/) { return false; });
}

}  // namespace fastgemm
