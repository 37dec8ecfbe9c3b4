// A matrix times its own transpose is exactly symmetric, and times its conjugate transpose
// Hermitian.
#include <doctest/doctest.h>

#include "support/checks.h"
#include "support/wide_product.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("wide" * doctest::skip(!kBackendHasKernels));

// The planner's choice in each mode, and if `forces`, one kernel of each kind.
std::vector<Route> routes_for(Element type, bool forces) {
  std::vector<Route> routes;
  if (!backend().narrowed) {
    routes.push_back({nullptr, type, Math::fp32, true});
    if (part_of(type) == Element::f32) {
      for (const Math math : {Math::strict, Math::tf32})
        routes.push_back({nullptr, type, math, true});
    }
  }
  for (const std::vector<Route>* some : {&backend().routes, &backend().wide_routes}) {
    for (const Route& route : *some) {
      const bool serves = route.input == type || route.input == part_of(type);
      if (route.kernel != nullptr && serves && (forces || backend().narrowed) && one_of_each(route))
        routes.push_back(route);
    }
  }
  return routes;
}

// Takes in turn A A^T, A^T A, A A^H and A^H A.
void check_symmetric(WideCase test, bool forces) {
  constexpr std::array kTransposes{std::pair{111, 112}, std::pair{112, 111}, std::pair{111, 113},
                                   std::pair{113, 111}};
  static std::size_t turn = 0;
  test.n = test.m;
  test.is_exact = false;
  test.b_is_a = true;
  for (const Element type : kElements) {
    for (int i = 0; i < (is_complex(type) ? 2 : 1); ++i) {
      std::tie(test.transa, test.transb) = kTransposes[turn % 2 + 2 * i];
      test.row_major = ++turn % 4 < 2;
      INFO(std::string(name_of(type)), " ", to_string(test));
      const WideProduct product(test, type);
      for (const Route& route : routes_for(type, forces)) {
        INFO(route.name(), " in mode ", static_cast<int>(route.math));
        const WideVerdict verdict = product.run(route);
        CHECK(verdict.gaps_intact);
        CHECK(verdict.of_bound <= 1);
        // Only real scalars keep a Hermitian matrix so.
        const bool is_kept = i == 0 || (test.alpha.im == 0 && test.beta.im == 0);
        if (is_kept && (test.beta == 0 || test.has_symmetric_c)) CHECK(verdict.unlike_mirror == 0);
      }
    }
  }
  ++turn;
}

std::int64_t side() { return backend().speed == Speed::emulated ? 70 : 300; }

TEST_CASE("a matrix times its own transpose is symmetric in every type, mode and kind of kernel") {
  check_symmetric({.m = side(), .k = 100}, true);
  if (backend().speed == Speed::gpu) check_symmetric({.m = 512, .k = 600, .split_k = 1}, true);
}

TEST_CASE("it stays so with alpha, with beta and a symmetric C, in batches and in slices") {
  const bool forces = backend().speed == Speed::gpu;
  check_symmetric({.m = side(), .k = 70, .alpha = -0.7, .padding = 1}, forces);
  check_symmetric({.m = side(), .k = 70, .alpha = 0.7, .beta = 1.3, .has_symmetric_c = true}, true);
  check_symmetric(
      {.m = 37, .k = 70, .alpha = {0.7, 0.2}, .beta = {1.3, -1}, .has_symmetric_c = true}, forces);
  check_symmetric({.m = 33, .k = 130, .batch = 3, .split_k = 2}, true);
  for (const double beta : {0.0, 0.5}) {
    // The emulation takes every address for the GPU's, and so a scalar's too.
    if (beta != 0 && backend().speed == Speed::emulated) continue;
    check_symmetric(
        {.m = 20, .k = 70, .batch = 2, .beta = beta, .has_pointers = true, .has_symmetric_c = true},
        forces);
  }
  for (const std::int64_t m : {1, 2, 65}) check_symmetric({.m = m, .k = 1}, false);
}

TEST_CASE("any other C keeps its own old values, also in parts") {
  check_symmetric({.m = 140, .k = 64, .beta = -1.5, .workspace_limit = 400 << 10}, false);
  check_symmetric({.m = 140, .k = 64, .beta = -1.5, .workspace_limit = 100 << 10}, false);
  check_symmetric(
      {.m = 140, .k = 64, .beta = 2, .workspace_limit = 300 << 10, .has_symmetric_c = true},
      backend().speed == Speed::gpu);
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
