#include "diagnostics/compare/dense_product.h"

#include "routines/values.h"

namespace fastgemm {
namespace {

template <class T, class ValueAt>
Operand filled(std::vector<std::byte>& memory, std::int64_t rows, const Problem& product,
               ValueAt value_at) {
  memory.resize(static_cast<std::size_t>(rows * product.k) * sizeof(T));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t l = 0; l < product.k; ++l)
      store_element<T>(memory.data(), row * product.k + l, value_at(row, l));
  }
  return {memory.data(), product.k, 0, Major::k, product.c.type};
}

}  // namespace

DenseProduct::DenseProduct(const Problem& routine) : problem_(routine) {
  problem_.structure = {};
  with_type(routine.c.type, [&]<class Stored>(Stored /*type*/) {
    using T = SumOf<Stored>;
    if (routine.structure.has_square()) {
      (routine.structure.is_b ? problem_.b : problem_.a) = filled<T>(
          a_, routine.k, problem_,
          [&](std::int64_t row, std::int64_t l) { return value_of_square<T>(routine, row, l); });
    }
    if (routine.structure.operation != Operation::rank_2k) return;
    problem_.k *= 2;
    const auto side_by_side = [&](std::vector<std::byte>& memory, const Operand& first,
                                  const Operand& second) {
      return filled<T>(memory, routine.m, problem_, [&](std::int64_t row, std::int64_t l) {
        return l < routine.k ? value_of<T>(first, row, l)
                             : conjugate_if(routine.structure.is_hermitian,
                                            value_of<T>(second, row, l - routine.k));
      });
    };
    problem_.a = side_by_side(a_, routine.a, routine.b);
    problem_.b = side_by_side(b_, routine.b, routine.a);
  });
}

}  // namespace fastgemm
