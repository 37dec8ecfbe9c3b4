// Subnormal 16-bit inputs, which count in the error bound as the smallest normal value.
#include <doctest/doctest.h>

#include "support/checks.h"
#include "support/subnormal_rows.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("numbers");

TEST_CASE("a subnormal 16-bit input keeps the bound, though it coarsens its neighbours") {
  for (const Element type : {Element::f16, Element::bf16}) {
    for (const bool wide_result : {true, false}) {
      check_bounded({.m = 24,
                     .n = 16,
                     .k = kSubnormalRowLength,
                     .wide_result = wide_result,
                     .values = [=](Place at) { return subnormal_rows(type, at); }},
                    [=](const Route& route) { return route.input == type; });
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
