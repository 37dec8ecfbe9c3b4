// Integer helpers for host and device code. None overflows on its way to a result that fits.
#pragma once

namespace fastgemm {

template <class T, class U>
constexpr T ceil_div(T value, U divisor) {
  return static_cast<T>(value / static_cast<T>(divisor) + (value % static_cast<T>(divisor) != 0));
}

template <class T, class U>
constexpr T round_up(T value, U multiple) {
  return static_cast<T>(ceil_div(value, multiple) * static_cast<T>(multiple));
}

// std::min and std::max take references, which device code cannot bind to a static constant.
template <class T>
constexpr T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T greatest(T a, T b) {
  return a < b ? b : a;
}

}  // namespace fastgemm
