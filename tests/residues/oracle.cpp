#include "residues/oracle.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace fastgemm::testing {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64 &&
              std::numeric_limits<long double>::max_exponent > 4096);

double upper_half(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) >> 27 << 27);
}

// Dekker's product and Knuth's sum, each with its exact error.
void add_products(ExactSum& sum, std::span<const Number> a, std::span<const Number> b, int of_a,
                  int of_b, double sign) {
  const auto factors = [&](std::size_t l) {
    return std::pair(sign * (of_a == 0 ? a[l].real() : a[l].imag()),
                     of_b == 0 ? b[l].real() : b[l].imag());
  };
  double by_fma = 0;
  for (std::size_t l = 0; l < a.size(); ++l)
    by_fma = std::fma(factors(l).first, factors(l).second, by_fma);
  sum.by_fma += by_fma;
  if (!std::isfinite(by_fma)) return;

  long double high = sum.high;
  long double low = sum.low;
  long double size = sum.size;
  for (std::size_t l = 0; l < a.size(); ++l) {
    const auto [x, y] = factors(l);
    if (x == 0 || y == 0) continue;
    const long double x_high = upper_half(x);
    const long double term = static_cast<long double>(x) * y;
    const long double total = high + term;
    const long double added = total - high;
    low += (high - (total - added)) + (term - added);
    const long double y_high = upper_half(y);
    low += x_high * y_high - term + x_high * (y - y_high) + (x - x_high) * y_high +
           (x - x_high) * (y - y_high);
    high = total;
    size += std::abs(term);
    ++sum.terms;
  }
  sum.high = high;
  sum.low = low;
  sum.size = size;
}

bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

double ExactSum::share_of_bound(double result) const {
  if (!std::isfinite(by_fma) || !std::isfinite(result))
    return is_same(result, by_fma) ? 0 : INFINITY;
  const long double error = error_of(result);
  return error == 0 ? 0 : static_cast<double>(error / (terms * (0x1p-53L * size + 0x1p-1074L)));
}

std::array<ExactSum, 2> dot(std::span<const Number> a, std::span<const Number> b, bool is_complex) {
  std::array<ExactSum, 2> sums;
  add_products(sums[0], a, b, 0, 0, 1);
  if (!is_complex) return sums;
  add_products(sums[0], a, b, 1, 1, -1);
  add_products(sums[1], a, b, 0, 1, 1);
  add_products(sums[1], a, b, 1, 0, 1);
  return sums;
}

Comparison compare(const Matrix& a, const Matrix& b, const Matrix& c, bool is_complex) {
  double worst = 0;
  double worst_unlike_fma = 0;
  long double squares = 0;
  long double errors = 0;
  long double errors_of_fma = 0;
  double unlike_fma = 0;
  double inexact = 0;
#pragma omp parallel for reduction(max : worst, worst_unlike_fma) \
    reduction(+ : squares, errors, errors_of_fma, unlike_fma, inexact)
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.rows; ++j) {
      const auto [re, im] = dot(a.row(i), b.row(j), is_complex);
      for (const auto& [sum, result] : {std::pair(re, c(i, j).real()), {im, c(i, j).imag()}}) {
        worst = std::max(worst, sum.share_of_bound(result));
        if (!is_same(result, sum.by_fma))
          worst_unlike_fma = std::max(worst_unlike_fma, sum.share_of_bound(result));
        squares += sum.high * sum.high;
        errors += sum.error_of(result) * sum.error_of(result);
        errors_of_fma += sum.error_of(sum.by_fma) * sum.error_of(sum.by_fma);
      }
      unlike_fma += !is_same(re.by_fma, c(i, j).real()) || !is_same(im.by_fma, c(i, j).imag());
      inexact += re.error_of(c(i, j).real()) != 0 || im.error_of(c(i, j).imag()) != 0;
    }
  }
  const auto count = static_cast<double>(c.values.size());
  return {worst,
          worst_unlike_fma,
          static_cast<double>(std::sqrt(errors / squares)),
          static_cast<double>(std::sqrt(errors_of_fma / squares)),
          unlike_fma / count,
          inexact / count};
}

}  // namespace fastgemm::testing
