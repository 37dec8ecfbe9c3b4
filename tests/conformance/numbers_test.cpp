// The promises of docs/accuracy.md.
#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <cstring>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("numbers");

bool is_fp32(const Route& route) { return route.input == Element::f32 && route.math != Math::tf32; }

TEST_CASE("random data is as accurate in norm as its type allows") {
  for (const Data data : {Data::normal, Data::uniform}) {
    const Case test{
        .m = 104, .n = 120, .k = backend().speed == Speed::emulated ? 200 : 3000, .data = data};
    check(test, any_route, [](const Route& route, const Product& product, const Verdict& verdict) {
      // Each is under a rounding's worst error; truncation would pass it.
      if (route.input == Element::f16) CHECK(verdict.in_norm < 0x1p-12);
      if (route.input == Element::bf16) CHECK(verdict.in_norm < 0x1p-9);
      if (route.math == Math::tf32) CHECK(verdict.in_norm < 1.5 * 0x1p-12);
      if (keeps_fp32(route)) check_in_norm(route, product, verdict);
    });
  }
}

// Where C is small or narrow, cuBLAS's running sums are short, and its error is as low as 1.5e-7.
// One of 256 terms would have 2.9e-7.
TEST_CASE("FMA keeps its running sums short where k is sliced, and in thin kernels" *
          doctest::skip(!kBackendHasKernels)) {
  const auto expect = [](const Route& /*route*/, const Product& /*product*/,
                         const Verdict& verdict) { CHECK(verdict.in_norm <= 1.25 * 1.5e-7); };
  const auto by_fma = [](const Route& route) {
    return keeps_fp32(route) && route.kernel != nullptr && route.kernel->family == Family::simt;
  };
  const auto thin = [&](const Route& route) { return by_fma(route) && thin_or_cpu(route); };
  check({.m = 32, .n = 32, .k = 2048, .data = Data::normal, .split_k = 8}, by_fma, expect);
  for (const std::int64_t k : {8192, 16384, 70000})
    check({.m = 64, .n = 8, .k = k, .data = Data::normal, .split_k = 1}, thin, expect);
}

TEST_CASE("sgemm keeps its bound, and IEEE's Inf and NaN, on every distribution") {
  int turn = 0;
  for (std::size_t data = 0; data < kDataNames.size(); ++data) {
    if (!has_error_bound(static_cast<Data>(data))) continue;
    for (const float beta : {0.0F, 1.0F}) {
      const Case test{.m = 52,
                      .n = 44,
                      .k = 140,
                      .beta = beta,
                      .data = static_cast<Data>(data),
                      .split_k = 1 + turn % 3 / 2};
      check_bounded(test.in_layout(turn++), is_fp32);
    }
  }
}

TEST_CASE("the guard repairs single elements and whole tiles, among others that it leaves") {
  // Row r of A, and every 64th column of B, have opposed scales if r is below `rows`.
  for (const int rows : {2, 140}) {
    for (const int split_k : {1, 2}) {
      const Generator normal{Data::normal, 1, 3};
      const auto values = [=](Place at) {
        const bool hostile = at.in_b ? at.row % (rows == 2 ? 64 : 2) == 1 : at.row < rows;
        return std::ldexp(normal(at), hostile && (at.l % 2 == 0) == at.in_b ? -35 : 0);
      };
      check_bounded(Case{.m = 150,
                         .n = 135,
                         .k = 160,
                         .batch = split_k,
                         .alpha = 0x1p35F,
                         .beta = 1,
                         .values = values,
                         .split_k = split_k}
                        .in_layout(rows + split_k),
                    [](const Route& route) {
                      return route.kernel != nullptr ? route.kernel->format == Format::f16x3
                                                     : !route.on_gpu && keeps_fp32(route);
                    });
    }
  }
}

TEST_CASE("Inf and NaN reach only their own rows and columns, in every type") {
  const Generator digits{Data::digits, 1, 5};
  const auto values = [&](Place at) {
    if (at.l == 70 && at.row % 16 == 3) return at.in_b ? NAN : INFINITY;
    return digits(at);
  };
  check_exact({.m = 40, .n = 40, .k = 131, .values = values});
}

TEST_CASE("an identity or a permutation returns the other operand exactly") {
  const Generator normal{Data::normal, 1, 9};
  for (const bool permutation_is_b : {false, true}) {
    const auto values = [&](Place at) {
      if (at.in_b == permutation_is_b) return at.l == at.row * 7 % 131 ? 1.0F : 0.0F;
      constexpr float kAwkward[] = {1 + 0x1p-20F, FLT_MAX, 0x1p-149F, 0x1.fffffep-1F};
      return at.row < 4 ? kAwkward[at.row] : normal(at);
    };
    check_exact({.m = 60, .n = 60, .k = 131, .values = values}, is_fp32);
  }
}

TEST_CASE("integers up to 2048, and products that need the low halves, are exact") {
  check_exact({.m = 50, .n = 50, .k = 300, .data = Data::integers}, is_fp32);
  const Generator random{Data::digits, 1, 4};
  for (const bool wide_is_b : {false, true}) {
    const auto values = [&](Place at) {
      return static_cast<float>(random.integer(at, at.in_b == wide_is_b ? 30000 : 2));
    };
    check_exact({.m = 50, .n = 50, .k = 200, .values = values}, is_fp32);
  }
}

TEST_CASE("half sums may pass 65504 on their way") {
  const auto values = [](Place at) {
    if (at.in_b) return 64.0F;
    return at.l == 0 ? 65.0F : (at.l < 128 ? 64.0F : -64.0F);
  };
  for (const int split_k : {1, 2}) {
    check_exact({.m = 16, .n = 8, .k = 256, .values = values, .split_k = split_k},
                [](const Route& route) { return route.input == Element::f16; });
  }
}

TEST_CASE("a long sum of positive terms is no worse than FP32 FMA") {
  const std::int64_t k = backend().speed == Speed::emulated ? 4000 : 1000000;
  const Generator positive{Data::positive, k, 1};
  double error_squared = 0;
  double exact_squared = 0;
  for (std::int64_t element = 0; element < 16; ++element) {
    float sum = 0;
    double exact = 0;
    for (std::int64_t l = 0; l < k; ++l) {
      const float a = positive({false, element / 4, l});
      const float b = positive({true, element % 4, l});
      sum = std::fma(a, b, sum);
      exact += double{a} * b;
    }
    error_squared += (sum - exact) * (sum - exact);
    exact_squared += exact * exact;
  }
  check({.m = 4, .n = 4, .k = k, .data = Data::positive, .split_k = 1}, keeps_fp32,
        [&](const Route& route, const Product&, const Verdict& verdict) {
          if (route.on_gpu) CHECK(verdict.in_norm <= std::sqrt(error_squared / exact_squared));
        });
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
