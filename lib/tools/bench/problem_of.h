// A benchmark shape as the planner will see it.
#pragma once

#include "core/problem.h"
#include "tools/bench/mode.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

inline Problem problem_of(const Shape& shape, const Mode& mode) {
  const auto stride = [&](std::int64_t elements) { return shape.batch > 1 ? elements : 0; };
  return {.m = shape.n,
          .n = shape.m,
          .k = shape.k,
          .batch = shape.batch,
          .math = mode.math,
          .alpha = shape.alpha(),
          .beta = shape.beta(),
          .a = {nullptr, shape.ldb(), stride(shape.n * shape.k),
                shape.transb ? Major::mn : Major::k, mode.type},
          .b = {nullptr, shape.lda(), stride(shape.m * shape.k),
                shape.transa ? Major::k : Major::mn, mode.type},
          .c = {nullptr, shape.m, stride(shape.m * shape.n), mode.type}};
}

}  // namespace fastgemm::bench
