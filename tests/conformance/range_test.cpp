// sgemm on data of a wide range, which three FP16 products cannot carry.
#include <doctest/doctest.h>

#include <cfloat>
#include <cmath>
#include <random>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("numbers");

// The routes that split FP32 values, and the CPU, which shows that a case is fair.
bool splits_or_cpu(const Route& route) {
  if (route.kernel == nullptr) return keeps_fp32(route);
  return route.kernel->format == Format::f16x3 || route.kernel->format == Format::bf16x6;
}

const Generator kNormal{Data::normal, 1, 3};

// Where both rows are hostile, each term is a small value times a large one.
float opposed_if(bool hostile, Place at) {
  return std::ldexp(kNormal(at), hostile && (at.l % 2 == 0) == at.in_b ? -35 : 0);
}

void check_accurate(const Case& test) {
  check(test, splits_or_cpu,
        [](const Route& route, const Product& product, const Verdict& verdict) {
          check_in_norm(route, product, verdict, 2e-7);
        });
}

TEST_CASE("the repair covers any mix of rows and columns, and leaves the rest") {
  std::mt19937 random(5);  // NOLINT(cert-msc51-cpp)
  const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  for (int turn = 0; turn < (backend().speed == Speed::emulated ? 10 : 40); ++turn) {
    // A hostile row fails beside any row that is zero at its peak. A few are of each kind, or all.
    const std::array periods{1 + up_to(1) * up_to(90), 1 + up_to(1) * up_to(90), 2 + up_to(40),
                             2 + up_to(40)};
    const auto values = [=](Place at) {
      const int side = at.in_b ? 1 : 0;
      const bool other_peak = at.l % 32 == 1 - side;
      if (other_peak && at.row % periods[side] == 0) return 0.0F;
      return std::ldexp(kNormal(at), at.l % 32 == side && at.row % periods[2 + side] == 1 ? 38 : 0);
    };
    INFO("turn ", turn);
    check_bounded(Case{.m = 1 + up_to(200),
                       .n = 1 + up_to(200),
                       .k = 64 + up_to(150),
                       .batch = 1 + up_to(3) / 3,
                       .alpha = -0.5F,
                       .beta = static_cast<float>(up_to(1)),
                       .values = values,
                       .inputs = {up_to(3), up_to(1) == 0},
                       .split_k = 1 + up_to(1)}
                      .in_layout(turn),
                  splits_or_cpu);
  }
}

TEST_CASE("a repair of few tiles cuts their k into parts") {
  int turn = 0;
  for (const int hostile_rows : {1, 40, 100}) {
    const auto values = [=](Place at) {
      return std::ldexp(opposed_if(at.row < (at.in_b ? 50 : hostile_rows), at), 17);
    };
    check_bounded(
        Case{.m = 100, .n = 70, .k = 700, .beta = 1, .values = values, .split_k = 1}.in_layout(
            turn++),
        splits_or_cpu);
  }
}

TEST_CASE("a repair of many tiles splits their columns once") {
  // A GPU has many multiprocessors to fill before that pays.
  const bool is_large = backend().speed == Speed::gpu;
  int turn = 0;
  for (const float special : {1.0F, INFINITY, 0x1p100F}) {
    // Every seventh row and column needs no repair, so the rest are gathered.
    const auto values = [=](Place at) {
      if (at.row % 7 == 3) return 0.0F;
      return at.row == 11 && at.l == 6 ? special * (at.in_b ? 1 : 0x1p-80F) : opposed_if(true, at);
    };
    const Case test{.m = is_large ? 3000 : 900,
                    .n = is_large ? 2000 : 80,
                    .k = 130,
                    .beta = static_cast<float>(turn % 2),
                    .values = values};
    check_bounded(test.in_layout(turn++),
                  [](const Route& route) { return splits_or_cpu(route) && one_of_each(route); });
  }
}

TEST_CASE("rows of every range are accurate in norm") {
  int turn = 0;
  for (const int range : {8, 12, 16, 20, 40, 70}) {
    const auto values = [=](Place at) {
      return std::ldexp(kNormal(at),
                        kNormal.integer({false, -1, at.l}, range) * (at.in_b ? -1 : 1));
    };
    INFO("scales up to 2^", range);
    check_accurate(Case{.m = 70, .n = 70, .k = 300, .values = values}.in_layout(turn++));
  }
}

// Each result's error is inside its bound, but all have the same sign.
TEST_CASE("many values that round to nothing are not lost together") {
  const auto values = [](Place at) {
    if (at.l == 0) return at.in_b ? 0.0F : 1.0F;
    if (at.in_b) return 1 + std::abs(kNormal(at)) / 8;
    return at.l == 1 ? 0x1p-14F : 0x1p-41F;
  };
  check_accurate({.m = 40, .n = 64, .k = 2000, .values = values, .split_k = 1});
}

TEST_CASE("sums of positive terms are not biased, however few bits one operand has") {
  for (const Data data : {Data::positive, Data::positive_f16, Data::leading_zeros}) {
    const bool is_slow = backend().speed == Speed::emulated;
    const Case test{
        .m = is_slow ? 16 : 256, .n = is_slow ? 16 : 256, .k = 8192, .data = data, .split_k = 1};
    check(test, splits_or_cpu,
          [](const Route& route, const Product& product, const Verdict& verdict) {
            check_in_norm(route, product, verdict);
          });
  }
}

TEST_CASE("the ends of the range are carried") {
  struct Scales {
    int a;
    int b;
  };
  int turn = 0;
  for (const Scales scales : {Scales{60, 60}, {124, 0}, {-112, 100}, {-112, -20}, {-40, -60}}) {
    const auto values = [=](Place at) {
      if (scales.a == 124 && at.l == 5) return at.in_b ? 0x1p-3F : FLT_MAX;
      return std::ldexp(opposed_if(true, at), at.in_b ? scales.b : scales.a);
    };
    INFO("A times 2^", scales.a, ", B times 2^", scales.b);
    check_bounded(Case{.m = 20, .n = 70, .k = 100, .values = values}.in_layout(turn++),
                  splits_or_cpu);
  }
}

TEST_CASE("dense rows of every size are carried, down to results that are subnormal") {
  for (const bool tiny_b : {false, true}) {
    const auto values = [=](Place at) {
      const auto exponent = static_cast<int>(at.in_b == tiny_b ? -40 - at.row / 2 : -at.row / 8);
      return std::ldexp(bench::Draws{1}.gaussian(at), exponent);
    };
    check_bounded(Case{.m = 160, .n = 160, .k = 70, .values = values}, splits_or_cpu);
  }
}

TEST_CASE("a row may span the whole range") {
  const auto values = [](Place at) {
    constexpr int kExponents[] = {-147, -70, 0, 60, 120};
    const int exponent = kExponents[at.l % 5];
    return std::ldexp(kNormal(at), at.in_b ? std::min(-exponent, 120) : exponent);
  };
  for (const float beta : {0.0F, 1.0F})
    check_bounded({.m = 70, .n = 40, .k = 150, .beta = beta, .values = values}, splits_or_cpu);
}

TEST_CASE("an Inf meets Inf, zero and the smallest value as IEEE says") {
  const auto values = [](Place at) {
    constexpr float kSpecial[] = {INFINITY, -INFINITY, 0, 0x1p-149F, -0x1.018p0F, NAN, 1};
    return at.l == 33 ? kSpecial[at.row % 7] : kNormal(at);
  };
  for (const float beta : {0.0F, 1.0F}) {
    for (const Case& test :
         in_all_layouts({.m = 30, .n = 37, .k = 70, .beta = beta, .values = values})) {
      check_bounded(test, splits_or_cpu);
    }
  }
}

// Without tiny rows among them, so that whole tiles keep their lowered pass.
TEST_CASE("a power of two changes no bit of a result, whichever pass that calls for" *
          doctest::skip(!kBackendHasKernels)) {
  int turn = 0;
  for (const int first_large : {0, 130}) {
    const auto values = [&](int exponent) {
      return [=](Place at) {
        return std::ldexp(kNormal(at), at.l < first_large ? exponent - 20 : exponent);
      };
    };
    Case test = Case{.m = 270, .n = 70, .k = 200, .values = values(0)}.in_layout(turn += 3);
    Product plain(test, Element::f32);
    test.values = values(43);
    Product large(test, Element::f32);
    for (const Route& route : backend().routes) {
      if (route.kernel == nullptr || route.kernel->format != Format::bf16x6) continue;
      INFO(route.name());
      std::vector<float> expected = plain.run(route).values;
      for (float& value : expected) value = std::ldexp(value, 2 * 43);
      CHECK(large.run(route).values == expected);
    }
  }
}

TEST_CASE("results that overflow are Inf of the right sign, and leave the others alone") {
  for (const float large : {1e20F, 1e30F, FLT_MAX}) {
    const auto values = [=](Place at) {
      if (at.l != 70) return kNormal(at);
      return at.row % 3 != 0 ? std::ldexp(kNormal(at), -4) : (at.row % 2 == 0 ? large : -large);
    };
    const Case test{.m = 140, .n = 40, .k = 200, .row_major = true, .values = values};
    Product product(test, Element::f32);
    for (const Route& route : backend().routes) {
      if (route.input != Element::f32 || !splits_or_cpu(route)) continue;
      const std::vector<float> results = product.run(route).values;
      std::int64_t wrong = 0;
      for (std::int64_t i = 0; i < std::ssize(results); ++i) {
        const float term = values({false, i / test.n, 70}) * values({true, i % test.n, 70});
        const float result = results[static_cast<std::size_t>(i)];
        wrong += std::isinf(term) ? result != term : !std::isfinite(result);
      }
      INFO(route.name(), " at ", large);
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("an Inf late in k reaches its own row, beside ordinary, large or tiny values") {
  int turn = 0;
  for (const int exponent : {0, 43, -50}) {
    const auto values = [=](Place at) {
      const bool is_infinite = !at.in_b && at.row % 5 == 0 && at.l == 60 + at.row;
      return is_infinite ? -INFINITY : std::ldexp(kNormal(at), exponent);
    };
    check_bounded(Case{.m = 140, .n = 37, .k = 200, .values = values}.in_layout(turn++),
                  splits_or_cpu);
  }
}

TEST_CASE("a row with one value gives its product rounded once, beside any column") {
  int turn = 0;
  for (const bool selects_in_b : {false, true}) {
    for (const int split_k : {1, 3}) {
      const auto values = [=](Place at) {
        if (at.in_b == selects_in_b)
          return at.l == at.row * 37 % 200 ? (at.row % 2 == 0 ? 1.0F : kNormal(at)) : 0.0F;
        if (at.row % 50 == 9 && at.l == 74) return INFINITY;
        return std::ldexp(kNormal(at), kNormal.integer(at, 50));
      };
      const Case test{.m = 140, .n = 66, .k = 200, .values = values, .split_k = split_k};
      // Six products round a product of two full fractions more than once.
      check(test.in_layout(turn++), splits_or_cpu,
            [&](const Route& route, const Product&, const Verdict& verdict) {
              if (route.kernel != nullptr && route.kernel->format == Format::f16x3)
                CHECK(verdict.inexact == 0);
              CHECK(verdict.in_norm < 0x1p-23);
            });
    }
  }
}

TEST_CASE("the shortest k of each format keeps the bound") {
  // Fractions that tensor cores truncate as much as they can, below one large term.
  const auto values = [](Place at) {
    return at.l % 16 == 0 ? 0x1.001ffep0F
                          : std::ldexp(0x1.fffffep0F, -6 - static_cast<int>(at.row));
  };
  for (const std::int64_t k : {kLeastBf16x6K, kLeastBf16x6K + 1, kLeastF16x3K, kLeastF16x3K + 1})
    check_bounded({.m = 16, .n = 16, .k = k, .values = values}, splits_or_cpu);
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
