// What a dot product should be, in more than twice a double's precision and with no overflow.
#pragma once

#include <array>

#include "residues/matrix.h"

namespace fastgemm::testing {

// The real or the imaginary part of a dot product.
struct ExactSum {
  long double high = 0;
  long double low = 0;
  long double size = 0;  // the sum of its terms' sizes
  int terms = 0;         // that are not zero
  double by_fma = 0;     // in the order of k, with a sum for each pairing of parts

  long double error_of(double result) const { return std::abs(result - high - low); }
  double rounded() const { return static_cast<double>(high + low); }

  // The error as a share of FP64's bound, which counts only the terms that are not zero. Where FMA
  // gives Inf or NaN, it is 0 for the same and infinite for anything else.
  double share_of_bound(double result) const;
};

std::array<ExactSum, 2> dot(std::span<const Number> a, std::span<const Number> b, bool is_complex);

// How a product A B^T compares with the oracle.
struct Comparison {
  double worst_share = 0;
  double worst_share_unlike_fma = 0;
  double error = 0;  // relative, in norm
  double error_of_fma = 0;
  double share_unlike_fma = 0;  // of the elements; the guard proved at least these
  double share_inexact = 0;
};

Comparison compare(const Matrix& a, const Matrix& b, const Matrix& c, bool is_complex);

}  // namespace fastgemm::testing
