// The values that a routine's operands stand for, in host memory.
#pragma once

#include "core/problem.h"
#include "core/unaligned.h"

namespace fastgemm {

template <class T>
T value_of(const Operand& operand, std::int64_t row, std::int64_t l) {
  return conjugate_if(operand.conjugate, load_element<T>(operand.data, operand.offset(0, row, l)));
}

template <class T>
T value_of_square(const Problem& routine, std::int64_t row, std::int64_t l) {
  const Structure& structure = routine.structure;
  if (row == l && structure.has_unit_diagonal) return Scalar(1).as<T>();
  if (row == l && structure.is_hermitian)
    return Scalar(Scalar(value_of<T>(routine.square(), row, l)).re).as<T>();
  if (is_inside(structure.stored, row, l)) return value_of<T>(routine.square(), row, l);
  if (structure.is_triangular()) return {};
  return conjugate_if(structure.is_hermitian, value_of<T>(routine.square(), l, row));
}

}  // namespace fastgemm
