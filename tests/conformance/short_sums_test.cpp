// Stencils and short sums: rows or columns of a few small whole numbers or powers of two.
#include <doctest/doctest.h>

#include <cmath>
#include <vector>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("numbers");

constexpr std::int64_t kDepth = 200;
const Generator kNormal{Data::normal, 1, 5};

// Each row has the weights `spacing` apart, one k further on than the row before.
struct Stencil {
  std::vector<float> weights;
  std::int64_t spacing = 1;

  float operator()(Place at) const {
    const std::int64_t span = spacing * (std::ssize(weights) - 1);
    const std::int64_t offset = at.l - at.row % (kDepth - span);
    return offset >= 0 && offset <= span && offset % spacing == 0
               ? weights[static_cast<std::size_t>(offset / spacing)]
               : 0;
  }
};

// Calls `body` with the stencil in A and in B.
template <class Values, class Body>
void on_either_side(const Stencil& stencil, Values other, int split_k, Body body) {
  static int turn = 0;
  for (const bool in_b : {false, true}) {
    const Case test{.m = in_b ? 40 : 140,
                    .n = in_b ? 140 : 40,
                    .k = kDepth,
                    .values = [=](Place at) { return at.in_b == in_b ? stencil(at) : other(at); },
                    .split_k = split_k};
    body(test.in_layout(turn += 3));
  }
}

template <class Values>
void check_exact_on_either_side(const Stencil& stencil, Values other) {
  for (const int split_k : {1, 2}) {
    on_either_side(stencil, other, split_k,
                   [](const Case& test) { check_exact(test, keeps_fp32); });
  }
}

void check_bits_of_fma(const Case& test) {
  const auto is_f16x3 = [](const Route& route) {
    return route.kernel != nullptr && route.kernel->format == Format::f16x3;
  };
  // Below 256 k, the reference is one sum by FMA.
  check(test, is_f16x3, [](const Route&, const Product& product, const Verdict& verdict) {
    CHECK(verdict.values == product.judge_reference().values);
  });
}

TEST_CASE("differences of close values are exact") {
  const auto near = [](float level) {
    return [=](Place at) { return level + 0.001F * static_cast<float>(at.l + at.row); };
  };
  check_exact_on_either_side({{1, -1}}, near(300));
  check_exact_on_either_side({{-0.5F, 0.5F}, 70}, near(-300));
}

TEST_CASE("sums of large and small whole numbers are exact") {
  const auto large_in_odd_rows = [](Place at) {
    return static_cast<float>(at.l % 2 == 1 ? 10000000 + kNormal.integer(at, 100000)
                                            : kNormal.integer(at, 99));
  };
  check_exact_on_either_side({{1, 1}}, large_in_odd_rows);
  check_exact_on_either_side({{1, -1, 1, 1}, 3}, [](Place at) {
    return static_cast<float>(at.l % 12 == 0 ? 16000000 + kNormal.integer(at, 9999)
                                             : kNormal.integer(at, 99));
  });
}

TEST_CASE("small values are kept in a column with far larger ones") {
  // No stencil reaches the last k.
  const auto values = [](Place at) {
    return at.l == kDepth - 1 ? 0x1p24F
                              : std::ldexp(static_cast<float>(kNormal.integer(at, 1 << 19)), -17);
  };
  check_exact_on_either_side({{1, -2, 1}}, values);
  check_exact_on_either_side({{1, 1, 1, 1, -8, 1, 1, 1, 1}, 7}, values);
}

TEST_CASE("f16x3 gives FMA's own bits for up to 12 weights, beside any values" *
          doctest::skip(!kBackendHasKernels)) {
  const auto any_size = [](Place at) { return std::ldexp(kNormal(at), kNormal.integer(at, 12)); };
  const std::vector<float> twelve{1, -255, 0.25F, 3, 7, -1, 0x1p-20F, 100, 2, -6, 1, 0x1p10F};
  for (const Stencil& stencil : {Stencil{{1, 1}}, {twelve}, {twelve, 8}, {twelve, 17}})
    on_either_side(stencil, any_size, 1, check_bits_of_fma);
}

TEST_CASE(
    "f16x3 gives FMA's own bits where rows have different numbers of weights, in all layouts" *
    doctest::skip(!kBackendHasKernels)) {
  for (const bool in_b : {false, true}) {
    const auto values = [=](Place at) {
      if (at.in_b != in_b) return std::ldexp(kNormal(at), kNormal.integer(at, 4));
      const std::int64_t l = (at.l * 37 + at.row * 11) % kDepth;
      return l < at.row % 13 ? static_cast<float>(1 + l) : 0.0F;
    };
    for (const Case& test :
         in_all_layouts({.m = 75, .n = 171, .k = kDepth, .values = values, .split_k = 1}))
      check_bits_of_fma(test);
  }
}

TEST_CASE("rows that are nearly short keep the bound, beside short ones and an Inf") {
  const auto values = [](Place at) {
    if (at.in_b && at.row % 3 != 0) return at.row == 20 && at.l == 50 ? INFINITY : kNormal(at);
    // From none to 19 terms, in a run or spread out, with few bits or many.
    const std::int64_t spacing = at.row / 20 % 2 == 0 ? 1 : 9;
    const std::int64_t offset = at.l - at.row % 23;
    if (offset < 0 || offset % spacing != 0 || offset / spacing >= at.row % 20) return 0.0F;
    return at.row / 40 % 2 == 0 || offset != 0 ? static_cast<float>(1 + at.l % 3) : kNormal(at);
  };
  for (const Case& test :
       in_all_layouts({.m = 160, .n = 100, .k = kDepth, .beta = 1, .values = values})) {
    check_bounded(test, [](const Route& route) { return keeps_fp32(route) && one_of_each(route); });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
