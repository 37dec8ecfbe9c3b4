// The element types: the one table of their properties, and their conversions on the CPU.
//
// Code that depends on the type reads the table, or switches over Element with no default. The
// build makes a missing case an error, so a new type does not compile until it is handled.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/complex.h"

namespace fastgemm {

// Numbered as fastgemm_type. c32 and c64 are pairs of f32 and f64.
enum class Element : std::uint8_t { f32, f16, bf16, f64, c32, c64 };

struct Half {
  std::uint16_t bits;
};

struct BFloat16 {
  std::uint16_t bits;
};

inline constexpr std::array kElements{Element::f32, Element::f16, Element::bf16,
                                      Element::f64, Element::c32, Element::c64};

struct ElementInfo {
  const char* name;
  int bytes;
  Element part;  // real or imaginary; the three numbers below are its
  Element sum;   // in which products are added up
  double unit_roundoff;
  double smallest_normal;
  double largest;

  constexpr double smallest_subnormal() const { return 2 * unit_roundoff * smallest_normal; }
};

constexpr ElementInfo info_of(Element type) {
  switch (type) {
    case Element::f32:
      return {"f32", 4, type, type, 0x1p-24, 0x1p-126, 0x1.fffffep127};
    case Element::f16:
      return {"f16", 2, type, Element::f32, 0x1p-11, 0x1p-14, 0x1.ffcp15};
    case Element::bf16:
      return {"bf16", 2, type, Element::f32, 0x1p-8, 0x1p-126, 0x1.fep127};
    case Element::f64:
      return {"f64", 8, type, type, 0x1p-53, 0x1p-1022, 0x1.fffffffffffffp1023};
    case Element::c32:
      return {"c32", 8, Element::f32, type, 0x1p-24, 0x1p-126, 0x1.fffffep127};
    case Element::c64:
      return {"c64", 16, Element::f64, type, 0x1p-53, 0x1p-1022, 0x1.fffffffffffffp1023};
  }
  __builtin_unreachable();
}

constexpr int size_of(Element type) { return info_of(type).bytes; }
constexpr const char* name_of(Element type) { return info_of(type).name; }
constexpr Element part_of(Element type) { return info_of(type).part; }
constexpr Element sum_of(Element type) { return info_of(type).sum; }
constexpr bool is_complex(Element type) { return part_of(type) != type; }
constexpr int count_parts(Element type) { return is_complex(type) ? 2 : 1; }

// Calls `body` with a value of the C++ type that stores `type`.
template <class Body>
constexpr decltype(auto) with_type(Element type, Body&& body) {
  switch (type) {
    case Element::f32:
      return body(float{});
    case Element::f16:
      return body(Half{});
    case Element::bf16:
      return body(BFloat16{});
    case Element::f64:
      return body(double{});
    case Element::c32:
      return body(Complex<float>{});
    case Element::c64:
      return body(Complex<double>{});
  }
  __builtin_unreachable();
}

// The same where the type is known to be summed in FP32.
template <class Body>
constexpr decltype(auto) with_single_type(Element type, Body&& body) {
  if (type == Element::f16) return body(Half{});
  if (type == Element::bf16) return body(BFloat16{});
  return body(float{});
}

// To the type of the sums. The conversions use integers alone, so they neither raise flags nor heed
// the rounding mode.
constexpr float widen(float value) { return value; }
constexpr double widen(double value) { return value; }

template <class Real>
constexpr Complex<Real> widen(Complex<Real> value) {
  return value;
}

constexpr float widen(BFloat16 value) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits) << 16);
}

constexpr float widen(Half value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  std::uint32_t wide = (magnitude << 13) + ((127U - 15U) << 23);
  if (magnitude >= 0x7c00U) {
    wide |= 0x7f800000U;
  } else if (magnitude == 0) {
    wide = 0;
  } else if (magnitude < 0x400U) {
    const int shift = std::countl_zero(magnitude) - 21;
    wide = (magnitude << (13 + shift)) + (static_cast<std::uint32_t>(127 - 15 - shift) << 23);
  }
  return std::bit_cast<float>(sign | wide);
}

constexpr std::uint32_t shift_right_to_nearest_even(std::uint32_t value, int shift) {
  return (value + (1U << (shift - 1)) - 1 + ((value >> shift) & 1U)) >> shift;
}

template <class T>
using SumOf = decltype(widen(T{}));

// Rounds to nearest, ties to even.
template <class T>
constexpr T narrow(SumOf<T> value) {
  return value;
}

template <>
constexpr BFloat16 narrow<BFloat16>(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return {static_cast<std::uint16_t>(is_nan ? (bits >> 16) | 0x40U
                                            : shift_right_to_nearest_even(bits, 16))};
}

template <>
constexpr Half narrow<Half>(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffffU;
  const int exponent = static_cast<int>(magnitude >> 23) - 127;
  std::uint32_t result = 0;
  if (exponent > 15) {
    result = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  } else if (exponent >= -14) {
    result = shift_right_to_nearest_even(magnitude - ((127U - 15U) << 23), 13);
  } else if (exponent >= -25) {
    result = shift_right_to_nearest_even((magnitude & 0x7fffffU) | 0x800000U, -1 - exponent);
  }
  return {static_cast<std::uint16_t>(((bits >> 16) & 0x8000U) | result)};
}

}  // namespace fastgemm
