#include "core/problem.h"

#include <algorithm>

namespace fastgemm {

Problem Problem::part(const Extent& first, const Extent& size) const {
  Problem result = *this;
  result.triangle = Triangle::none;
  result.batch = std::min(size.batch, batch - first.batch);
  result.m = std::min(size.m, m - first.m);
  result.n = std::min(size.n, n - first.n);
  const auto advance = [&](auto& matrix, std::int64_t row, std::int64_t col) {
    if (matrix.data == nullptr) return;
    const std::int64_t bytes = matrix.has_pointers
                                   ? first.batch * std::int64_t{sizeof(void*)}
                                   : matrix.offset(first.batch, row, col) * size_of(matrix.type);
    void* const start = const_cast<void*>(matrix.data);
    matrix.data = static_cast<std::byte*>(start) + bytes;
  };
  advance(result.a, first.m, 0);
  advance(result.b, first.n, 0);
  if (first.m != 0) result.a.nonzeros = Triangle::none;
  if (first.n != 0) result.b.nonzeros = Triangle::none;
  advance(result.c, first.m, first.n);
  advance(result.fusion.addend, first.m, first.n);
  advance(result.fusion.bias, first.m, first.n);
  return result;
}

Problem Problem::chunk(std::int64_t first, std::int64_t count) const {
  Problem result = *this;
  result.k = std::min(count, k - first);
  for (Operand* operand : {&result.a, &result.b}) {
    operand->nonzeros = Triangle::none;
    operand->data = static_cast<const std::byte*>(operand->data) +
                    operand->offset(0, 0, first) * size_of(operand->type);
  }
  return result;
}

}  // namespace fastgemm
