// Equal rows of A give equal results, and so do equal columns of B, wherever in C they lie.
#include <doctest/doctest.h>

#include <map>

#include "support/checks.h"
#include "support/row_kinds.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("numbers" * doctest::skip(!kBackendHasKernels));

bool splits(const Route& route) {
  return route.kernel != nullptr &&
         (route.kernel->format == Format::f16x3 || route.kernel->format == Format::bf16x6);
}

// Rows of different products of a batch count as well.
void check_equal_rows(const Case& shape, std::int64_t alike, const RouteFilter& wanted) {
  const Case test = with_repeated_rows(shape, alike);
  INFO(to_string(test));
  for (const Element input : {Element::f32, Element::f16, Element::bf16}) {
    std::optional<Product> product;
    for (const Route& route : backend().routes) {
      if (route.input != input || !wanted(route)) continue;
      if (!product) product.emplace(test, input);
      const std::vector<float> values = product->run(route).values;
      std::map<std::pair<int, int>, float> first;
      std::int64_t different = 0;
      std::pair<int, int> kinds;
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const std::int64_t row = i / test.n;
        const std::pair key{
            static_cast<int>(kind_of(false, row, alike)),
            static_cast<int>(kind_of(true, row / test.m * test.n + i % test.n, alike))};
        const float value = values[static_cast<std::size_t>(i)];
        if (have_same_bits(first.try_emplace(key, value).first->second, value)) continue;
        ++different;
        kinds = key;
      }
      INFO(route.name(), ", last in kinds ", kinds.first, " and ", kinds.second);
      CHECK(different == 0);
    }
  }
}

TEST_CASE("one row, repeated, gives one row of results") {
  const bool is_slow = backend().speed == Speed::emulated;
  const Generator normal{Data::normal, 1, 1};
  const Case test{.m = is_slow ? 188 : 700,
                  .n = is_slow ? 70 : 520,
                  .k = is_slow ? 256 : 8192,
                  .row_major = true,
                  .values = [&](Place at) {
                    return normal({at.in_b, at.in_b ? at.row : 0, at.l});
                  }};
  check(test, keeps_fp32, [&](const Route&, const Product&, const Verdict& verdict) {
    CHECK(
        std::equal(verdict.values.begin() + test.n, verdict.values.end(), verdict.values.begin()));
  });
}

TEST_CASE("equal rows and columns give equal bits in every kernel, whatever their neighbours") {
  // A negative alpha shows the sign of a zero, and the padding varies each row's alignment.
  const Case test{.m = 150, .n = 139, .k = 100, .alpha = -1.5F, .inputs = {.padding = 1}};
  for (const Case& each : in_all_layouts(test)) check_equal_rows(each, 0, one_of_each);
  check_equal_rows({.m = 140, .n = 72, .k = 96, .alpha = -1}, 0, any_route);
}

TEST_CASE("so they do through the guard, the choice of format and the repair") {
  const bool is_slow = backend().speed == Speed::emulated;
  int turn = 0;
  for (const std::int64_t alike : {0, 256}) {
    for (const int split_k : {1, alike == 0 ? 3 : 2, 5}) {
      if (is_slow && split_k == 5) continue;
      const Case test{.m = is_slow ? 300 : 1300,
                      .n = is_slow ? 270 : 1100,
                      .k = is_slow ? 140 : 2100,
                      .batch = is_slow ? 1 : std::min(split_k, 2),
                      .split_k = split_k};
      check_equal_rows(test.in_layout(turn += 3), alike, splits);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
