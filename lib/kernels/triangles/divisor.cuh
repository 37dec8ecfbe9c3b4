// Divides many values by one. A true division is long and has a branch, which would hold up the
// chain of a substitution. This multiplies by the reciprocal and corrects the result once, which
// nearly always gives the same bits.
#pragma once

#include <cmath>
#include <limits>

#include "core/transform.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

template <class T>
FASTGEMM_DEVICE T negated(T value) {
  if constexpr (kIsComplex<T>) {
    return {-value.re, -value.im};
  } else {
    return -value;
  }
}

template <class Real>
class Divisor {
 public:
  FASTGEMM_DEVICE explicit Divisor(Real value)
      : scale_(scale_for(std::fabs(value))), value_(value * scale_), reciprocal_(1 / value_) {}

  FASTGEMM_DEVICE Real divide(Real dividend) const {
    const Real guess = dividend * reciprocal_;
    const Real rest = std::fma(-guess, value_, dividend);
    // With an Inf or a division by zero, the guess is right and the rest is NaN.
    return (std::isnan(rest) ? guess : std::fma(rest, reciprocal_, guess)) * scale_;
  }

  // A power of two that brings a magnitude near 1, so that its reciprocal cannot overflow.
  static FASTGEMM_DEVICE Real scale_for(Real magnitude) {
    constexpr int kMost = std::numeric_limits<Real>::max_exponent - 2;
    return std::ldexp(Real{1}, -least(greatest(std::ilogb(magnitude), -kMost), kMost));
  }

 private:
  Real scale_;
  Real value_;  // scaled
  Real reciprocal_;
};

template <class Real>
class Divisor<Complex<Real>> {
  using T = Complex<Real>;

 public:
  FASTGEMM_DEVICE explicit Divisor(T value)
      : scale_(Divisor<Real>::scale_for(std::fmax(std::fabs(value.re), std::fabs(value.im)))),
        value_{value.re * scale_, value.im * scale_} {
    const Real norm = value_.re * value_.re + value_.im * value_.im;
    reciprocal_ = {value_.re / norm, -value_.im / norm};
  }

  FASTGEMM_DEVICE T divide(T dividend) const {
    const T guess = multiply_add(dividend, reciprocal_, T{});
    const T rest = multiply_add(negated(guess), value_, dividend);
    const T quotient =
        std::isnan(rest.re + rest.im) ? guess : multiply_add(rest, reciprocal_, guess);
    return {quotient.re * scale_, quotient.im * scale_};
  }

 private:
  Real scale_;
  T value_;
  T reciprocal_{};
};

}  // namespace fastgemm
