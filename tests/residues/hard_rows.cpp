#include "residues/hard_rows.h"

#include <algorithm>
#include <cmath>

namespace fastgemm::testing {
namespace {

using Row = std::vector<double>;

Row draw_values(int k, Random& random) {
  const int kind = draw_between(random, 0, 5);
  const double spread = draw_between(random, 1, 12) / 4.0;
  const int bits = draw_between(random, 1, 60);
  // Just under half of a bit that a peak may leave as the last one.
  const double under_half = std::ldexp(1.0, -draw_between(random, 36, 51)) - 0x1p-52;
  Row row(k);
  for (double& value : row) {
    const double normal = draw_normal(random);
    const double choices[] = {normal,
                              std::abs(normal),
                              std::copysign(std::exp(spread * draw_normal(random)), normal),
                              std::rint(std::ldexp(normal, bits)),
                              1 + under_half,
                              1 + under_half + std::ldexp(std::rint(8 * std::abs(normal)), -5)};
    value = choices[kind];
  }
  return row;
}

// Changes the row's shape along k. Where that depends on the operand, the other has the opposite.
void distort(Row& row, bool is_a, Random& random) {
  const int k = static_cast<int>(row.size());
  const int kind = draw_between(random, 0, 7);
  const double bits = draw_between(random, 1, one_in(random, 2) ? 12 : 80);
  const int period = 1 << draw_between(random, 1, 7);
  const int centre = draw_between(random, 0, k - 1);
  for (int l = 0; l < k; ++l) {
    double& value = row[l];
    const double distance = static_cast<double>(l - centre) / period;
    if (kind == 0 && !one_in(random, period)) value = 0;
    if (kind == 1 && (l < centre) == is_a) value = 0;
    if (kind == 2) value *= std::exp2((is_a ? bits : -bits) * l / k);
    if (kind == 3) value *= std::exp2(-bits * l / k);
    if (kind == 4) value *= std::exp(-distance * distance);
    if (kind == 5 && l % 2 == 1) value = (is_a ? 1 : -1) * row[l - 1] * (1 + std::exp2(-bits));
    // What the guard's sample sees is much larger, or much smaller, than the rest.
    if (kind == 6 && (l % 128 < 16) == (centre % 2 == 0)) value *= std::exp2(-bits);
    if (kind == 7 && one_in(random, k / 2 + 1)) value *= std::exp2(bits);
  }
}

// A is zero wherever B may have a hidden peak, and the reverse.
void hide_peak(Row& row, bool is_a, Random& random) {
  if (row.size() < 2) return;
  const double typical = std::abs(row[row.size() / 2]);
  row[is_a ? 1 : 0] = 0;
  if (one_in(random, 2))
    row[is_a ? 0 : 1] = std::ldexp(typical, draw_between(random, 3, one_in(random, 4) ? 70 : 18));
}

Row draw_row(int k, bool is_a, Random& random) {
  Row row = draw_values(k, random);
  while (one_in(random, 2)) distort(row, is_a, random);
  hide_peak(row, is_a, random);
  return row;
}

Matrix hard_matrix(int rows, int k, bool is_a, bool is_complex, Random& random) {
  Matrix matrix(rows, k);
  for (int i = 0; i < rows; ++i) {
    const Row first = draw_row(k, is_a, random);
    const Row second = is_complex && !one_in(random, 8) ? draw_row(k, is_a, random) : Row(k);
    const int exponent = one_in(random, 4) ? draw_between(random, -1080, 960) : 0;
    const int below_first = one_in(random, 2) ? 0 : draw_between(random, 0, 45);
    const bool swaps_parts = is_complex && one_in(random, 4);
    for (int l = 0; l < k; ++l) {
      const double x = std::ldexp(first[l], exponent);
      const double y = std::ldexp(second[l], exponent - below_first);
      matrix(i, l) = swaps_parts ? Number{y, x} : Number{x, y};
    }
    if (one_in(random, 50))
      matrix(i, draw_between(random, 0, k - 1)).real(one_in(random, 2) ? std::nan("") : -HUGE_VAL);
  }
  return matrix;
}

}  // namespace

std::pair<Matrix, Matrix> hard_operands(int m, int n, int k, bool is_complex, Random& random) {
  return {hard_matrix(m, k, true, is_complex, random),
          hard_matrix(n, k, false, is_complex, random)};
}

}  // namespace fastgemm::testing
