// dgemm, cgemm, zgemm and the two syrks, against sums in long double.
#include <doctest/doctest.h>
#include <fastgemm/cblas.h>

#include <cstring>

#include "support/checks.h"
#include "support/wide_product.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("wide");

constexpr std::array kWideTypes{Element::f64, Element::c32, Element::c64};
constexpr std::array kTransposes{111, 112, 113, 114};

// Every kernel of a wide type, one of each FP32 kind for cgemm, and the planner's choice.
std::vector<Route> routes_for(Element type, bool all) {
  const bool on_gpu = backend().speed != Speed::cpu;
  std::vector<Route> routes;
  if (!backend().narrowed) routes.push_back({nullptr, type, Math::fp32, on_gpu});
  for (const Route& route : backend().wide_routes) {
    if ((route.input == type || route.input == part_of(type)) && (all || one_of_each(route)))
      routes.push_back(route);
  }
  for (const Route& route : backend().routes) {
    if (type == Element::c32 && route.kernel != nullptr && keeps_fp32(route) && one_of_each(route))
      routes.push_back(route);
  }
  return routes;
}

void check_wide(const WideCase& test, bool on_all = false) {
  for (const Element type : kWideTypes) {
    INFO(std::string(name_of(type)), " ", to_string(test));
    const WideProduct product(test, type);
    for (const Route& route : routes_for(type, on_all)) {
      INFO(route.name());
      const WideVerdict verdict = product.run(route);
      const std::string kernel = fastgemm_last_kernel();
      if (test.k != 0 && test.alpha != 0) CHECK((kernel != "host") == route.on_gpu);
      if (route.kernel != nullptr && test.k >= 64 && test.alpha != 0 && test.workspace_limit == 0)
        CHECK(kernel == route.name());
      CHECK(verdict.gaps_intact);
      CHECK(verdict.of_bound <= (test.is_exact ? 0 : 1));
    }
  }
}

TEST_CASE("every kernel, in every layout and with every conjugation") {
  const int step = backend().speed == Speed::emulated ? 7 : 1;
  for (int turn = 0; turn < 32; turn += step) {
    check_wide({.m = 70 + turn,
                .n = 45 - turn % 2,
                .k = 67 + turn % 3,
                .row_major = turn >= 16,
                .transa = kTransposes[turn % 4],
                .transb = kTransposes[turn / 4 % 4],
                .alpha = turn % 3 == 0 ? Scalar(2) : Scalar(2, -1),
                .beta = turn % 5 < 2 ? Scalar(turn % 5) : Scalar(-1, 3),
                .padding = turn % 3},
               true);
  }
}

TEST_CASE("whole tiles, several of them") {
  const std::int64_t side = backend().speed == Speed::emulated ? 128 : 384;
  for (const int transa : {111, 112})
    check_wide({.m = side, .n = side, .k = 64, .transa = transa}, backend().speed == Speed::gpu);
}

TEST_CASE("values that use every bit keep the bound, in each part") {
  for (const int transb : {111, 113}) {
    check_wide({.m = 33,
                .n = 40,
                .k = 300,
                .transb = transb,
                .alpha = {0.7, 0.3},
                .beta = {1.5, -0.25},
                .is_exact = false});
    check_wide({.m = 33,
                .n = 40,
                .k = 300,
                .transb = transb,
                .is_exact = false,
                .imaginary_scale = 0x1p-40});
  }
}

TEST_CASE("batches, slices of k, and parts that fit a small workspace") {
  // The emulation would take a scalar of fastgemm_matmul to be on the GPU.
  const Scalar beta = backend().speed == Speed::emulated ? Scalar(0) : Scalar(2, 1);
  check_wide({.m = 17, .n = 9, .k = 66, .batch = 3, .transa = 113, .beta = beta, .padding = 1});
  check_wide({.m = 17, .n = 20, .k = 66, .batch = 3, .beta = beta, .has_pointers = true});
  check_wide({.m = 21, .n = 18, .k = 700, .transb = 112, .beta = -2, .split_k = 3});
  check_wide({.m = 20, .n = 270, .k = 64, .alpha = {1, 1}, .beta = 1, .workspace_limit = 300'000});
  check_wide({.m = 20, .n = 30, .k = 64, .transa = 113, .beta = 1, .workspace_limit = 1});
}

TEST_CASE("one row, one column, and nothing to multiply") {
  check_wide({.m = 1, .n = 1, .k = 1, .beta = {2, 1}}, true);
  check_wide({.m = 1, .n = 90, .k = 65, .transa = 112});
  check_wide({.m = 90, .n = 1, .k = 65, .transb = 113});
  check_wide({.m = 9, .n = 7, .k = 0, .beta = {0, 2}});
  check_wide({.m = 9, .n = 7, .k = 5, .alpha = 0, .beta = {1, -1}});
  check_wide({.m = 9, .n = 7, .k = 5, .alpha = 0});
}

TEST_CASE("a syrk sets its triangle and leaves the other alone") {
  const std::int64_t large = backend().speed == Speed::gpu ? 700 : 150;
  int turn = 0;
  for (const Element type : {Element::f32, Element::f64}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const auto& [side, k] :
           {std::pair<std::int64_t, std::int64_t>{1, 3}, {large, 70}, {37, 2100}, {20, 0}}) {
        ++turn;
        const WideCase test{.m = side,
                            .n = side,
                            .k = k,
                            .row_major = turn % 3 == 0,
                            .transa = 111 + turn / 2 % 2,
                            .alpha = 2,
                            .beta = turn % 5 % 3,
                            .padding = turn % 2,
                            .triangle = triangle};
        INFO(std::string(name_of(type)), " ", to_string(test));
        const WideVerdict verdict = WideProduct(test, type).run({});
        CHECK(verdict.gaps_intact);
        CHECK(verdict.of_bound == 0);
      }
    }
  }
}

TEST_CASE("a wide product refuses what it cannot fuse, and a missing scalar") {
  std::array<double, 2> one{1, 1};
  fastgemm_product product{};
  product.size = sizeof product;
  product.input = product.output = FASTGEMM_F64;
  product.m = product.n = product.k = product.lda = product.ldb = product.ldd = 1;
  product.a = product.b = product.bias = product.d = &one;
  CHECK(fastgemm_matmul(&product, nullptr) != FASTGEMM_SUCCESS);
  CHECK(std::strstr(fastgemm_last_error(), "bias") != nullptr);
  CHECK(fastgemm_zgemm(101, 111, 111, 1, 1, 1, nullptr, &one, 1, &one, 1, &one, &one, 1, nullptr) ==
        FASTGEMM_INVALID_ARGUMENT);
  CHECK(one == std::array<double, 2>{1, 1});
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
