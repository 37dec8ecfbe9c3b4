#include "core/problem.h"

#include <algorithm>

namespace fastgemm {

Problem Problem::part(const Extent& first, const Extent& size) const {
  Problem result = *this;
  result.triangle = Triangle::none;
  result.batch = std::min(size.batch, batch - first.batch);
  result.m = std::min(size.m, m - first.m);
  result.n = std::min(size.n, n - first.n);
  const auto advance = [&](const Operand& operand, std::int64_t row) {
    return static_cast<const std::byte*>(operand.data) +
           operand.offset(first.batch, row, 0) * size_of(operand.type);
  };
  result.a.data = advance(a, first.m);
  result.b.data = advance(b, first.n);
  result.c.data =
      static_cast<std::byte*>(c.data) + c.offset(first.batch, first.m, first.n) * size_of(c.type);
  return result;
}

}  // namespace fastgemm
