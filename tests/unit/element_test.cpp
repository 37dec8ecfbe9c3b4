#include "core/element.h"

#include <doctest/doctest.h>

#include <cmath>

namespace fastgemm {
namespace {

TEST_CASE("every half widens to the value that IEEE 754 defines") {
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const double value =
        std::ldexp((bits & 0x3ff) + (exponent == 0 ? 0 : 0x400), std::max(exponent, 1) - 25);
    REQUIRE(widen(Half{static_cast<std::uint16_t>(bits)}) == value);
    REQUIRE(widen(Half{static_cast<std::uint16_t>(bits | 0x8000)}) == -value);
  }
  CHECK(widen(Half{0x7c00}) == INFINITY);
  CHECK(std::isnan(widen(Half{0x7c01})));
}

TEST_CASE_TEMPLATE("narrowing rounds to nearest, and ties to even", T, Half, BFloat16) {
  const int infinity = narrow<T>(INFINITY).bits;
  for (int bits = 0; bits + 1 < infinity; ++bits) {
    const float low = widen(T{static_cast<std::uint16_t>(bits)});
    const float high = widen(T{static_cast<std::uint16_t>(bits + 1)});
    const float middle = low + (high - low) / 2;
    REQUIRE(narrow<T>(-low).bits == (bits | 0x8000));
    REQUIRE(narrow<T>(std::nextafter(middle, low)).bits == bits);
    REQUIRE(narrow<T>(middle).bits == bits + bits % 2);
    REQUIRE(narrow<T>(std::nextafter(middle, high)).bits == bits + 1);
  }
  CHECK(narrow<T>(0x1.fffffep127F).bits == infinity);
  CHECK(std::isnan(widen(narrow<T>(std::bit_cast<float>(0x7f800001U)))));
}

TEST_CASE("a half overflows from 65520 on") {
  CHECK(widen(narrow<Half>(65519.99F)) == 65504);
  CHECK(widen(narrow<Half>(65520)) == INFINITY);
}

}  // namespace
}  // namespace fastgemm
