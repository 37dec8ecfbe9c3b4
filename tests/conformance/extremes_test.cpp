// Sizes at which 32-bit offsets and grid limits break.
#include <doctest/doctest.h>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("extremes");

TEST_CASE("lines that lie 2^30 elements apart") {
  if (!has_room_for(30)) return;
  for (const int layout : {1, 2}) {
    const Storage storage{.padding = layout - 1, .far_apart = true};
    check_exact(
        Case{.m = 3, .n = 3, .k = 130, .beta = 1, .inputs = storage, .result = storage}.in_layout(
            layout));
  }
}

TEST_CASE("one very long side") {
  const std::int64_t length = backend().speed == Speed::emulated ? 513 : 16777217;
  // The tensor-core families share their tile order, so one type of each is enough.
  const auto wanted = [](const Route& route) {
    return one_of_each(route) && route.input != Element::bf16 && route.math != Math::strict;
  };
  check_exact({.m = length, .n = 1, .k = 1}, wanted);
  check_exact({.m = 1, .n = length, .k = 1}, wanted);
  check_exact({.m = 1, .n = 1, .k = length}, wanted);
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
