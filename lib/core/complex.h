// Complex numbers as BLAS stores them. Unlike std::complex they work in kernels, and multiply by
// the plain formula.
#pragma once

#include <type_traits>

namespace fastgemm {

template <class Real>
struct Complex {
  Real re;
  Real im;

  constexpr bool operator==(const Complex&) const = default;
  constexpr Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
};

template <class T>
inline constexpr bool kIsComplex = false;
template <class Real>
inline constexpr bool kIsComplex<Complex<Real>> = true;

template <class T>
constexpr T conjugate_if(bool conjugate, T value) {
  if constexpr (kIsComplex<T>) value.im = conjugate ? -value.im : value.im;
  return value;
}

// Alpha or beta, wide enough for every type.
struct Scalar {
  double re = 0;
  double im = 0;

  constexpr Scalar(double real = 0, double imaginary = 0) : re(real), im(imaginary) {}
  template <class Real>
  constexpr Scalar(Complex<Real> value) : re(value.re), im(value.im) {}

  constexpr bool operator==(const Scalar&) const = default;

  // How much it can enlarge either part of a number.
  constexpr double size() const { return (re < 0 ? -re : re) + (im < 0 ? -im : im); }

  template <class Sum>
  constexpr Sum as() const {
    if constexpr (kIsComplex<Sum>) {
      return {static_cast<decltype(Sum::re)>(re), static_cast<decltype(Sum::re)>(im)};
    } else {
      return static_cast<Sum>(re);
    }
  }
};

}  // namespace fastgemm
