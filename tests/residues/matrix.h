// The values of a test's matrices, apart from how they are stored. Real ones have no imaginary
// part.
#pragma once

#include <complex>
#include <cstring>
#include <random>
#include <span>
#include <vector>

namespace fastgemm::testing {

using Number = std::complex<double>;
using Random = std::mt19937_64;

// A batch has its matrices one below the other.
struct Matrix {
  int rows = 0;
  int cols = 0;
  std::vector<Number> values;

  Matrix() = default;
  Matrix(int row_count, int col_count)
      : rows(row_count), cols(col_count), values(static_cast<std::size_t>(rows) * cols) {}

  std::span<Number> row(int index) { return {&(*this)(index, 0), static_cast<std::size_t>(cols)}; }
  std::span<const Number> row(int index) const {
    return {&(*this)(index, 0), static_cast<std::size_t>(cols)};
  }
  Number& operator()(int row, int col) {
    return values[static_cast<std::size_t>(row) * cols + col];
  }
  const Number& operator()(int row, int col) const {
    return values[static_cast<std::size_t>(row) * cols + col];
  }

  bool has_bits_of(const Matrix& other) const {
    return values.size() == other.values.size() &&
           std::memcmp(static_cast<const void*>(values.data()), other.values.data(),
                       values.size() * sizeof(Number)) == 0;
  }
};

inline int draw_between(Random& random, int least, int most) {
  return least + static_cast<int>(random() % static_cast<unsigned>(most - least + 1));
}

inline bool one_in(Random& random, int count) { return draw_between(random, 1, count) == 1; }

inline double draw_normal(Random& random) { return std::normal_distribution()(random); }

template <class Draw>
Matrix make_matrix(int rows, int cols, bool is_complex, Draw draw) {
  Matrix matrix(rows, cols);
  for (Number& value : matrix.values) value = Number{draw(), is_complex ? draw() : 0};
  return matrix;
}

inline Matrix normal_matrix(int rows, int cols, bool is_complex, Random& random) {
  return make_matrix(rows, cols, is_complex, [&] { return draw_normal(random); });
}

}  // namespace fastgemm::testing
