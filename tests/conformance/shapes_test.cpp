// Shapes, layouts and scalars, on small integers, which make every path exact.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("shapes");

TEST_CASE("round shapes and primes are exact in every layout") {
  std::vector<Case> shapes{
      {.m = 1, .n = 1, .k = 1}, {.m = 3, .n = 5, .k = 7}, {.m = 67, .n = 37, .k = 131}};
  if (backend().speed != Speed::emulated) {
    shapes.insert(shapes.end(), {{.m = 256, .n = 128, .k = 256},
                                 {.m = 512, .n = 128, .k = 256},
                                 {.m = 541, .n = 263, .k = 769}});
  }
  for (const Case& shape : shapes) {
    for (const Case& test : in_all_layouts(shape)) check_exact(test);
  }
}

TEST_CASE("one above and below each tile size is exact") {
  std::set<std::tuple<int, int>> tiles;
  for (const KernelSpec& spec : kCatalog) {
    if (!kBackendHasKernels || std::ranges::count(backend().routes, &spec, &Route::kernel) != 0)
      tiles.emplace(spec.tile_m, spec.tile_n);
  }
  for (const auto& tile : tiles) {
    const auto has_tile = [&](const Route& route) {
      return route.kernel == nullptr
                 ? !route.on_gpu
                 : std::tuple(route.kernel->tile_m, route.kernel->tile_n) == tile;
    };
    for (const int step : {-1, 0, 1}) {
      const Case shape{.m = std::get<0>(tile) + step,
                       .n = std::get<1>(tile) + step,
                       .k = 192 + step,
                       .inputs = {.aligned = true},
                       .result = {.aligned = true}};
      for (Case test : in_all_layouts(shape)) {
        if (!test.row_major) std::swap(test.m, test.n);
        check_exact(test, has_tile);
      }
    }
  }
}

TEST_CASE("alpha and beta apply once, to either type of result, with k sliced or not") {
  int layout = 0;
  for (const bool wide_result : {false, true}) {
    for (const int split_k : {1, 2}) {
      for (const auto& [alpha, beta] : {std::pair{-0.5F, 0.0F}, {2.0F, 1.0F}, {1.0F, -0.25F}}) {
        const Case test{.m = 40,
                        .n = 56,
                        .k = 136,
                        .alpha = alpha,
                        .beta = beta,
                        .wide_result = wide_result,
                        .split_k = split_k};
        check_exact(test.in_layout(layout++));
      }
    }
  }
}

TEST_CASE("many slices of k are all added") {
  check_exact({.m = 9, .n = 6, .k = 2100, .beta = 1, .split_k = 33}, one_of_each);
}

TEST_CASE("a few slices are all added, inside a cluster or not") {
  const auto has_clusters = [](const Route& route) {
    return route.kernel == nullptr || most_cluster_slices(*route.kernel) > 1;
  };
  for (const int slices : {2, 3, 4, 5}) {
    const Case test{.m = 70,
                    .n = 36,
                    .k = 128 * slices - 20,
                    .beta = slices % 2 == 0 ? 0.0F : 1.0F,
                    .split_k = slices};
    check_exact(test.in_layout(slices), has_clusters);
  }
}

TEST_CASE("batches keep their products apart") {
  check_exact(Case{.m = 24, .n = 16, .k = 128, .batch = 3}.in_layout(1));
  check_exact(Case{.m = 7, .n = 13, .k = 129, .batch = 2, .shares_b = true, .beta = 2, .split_k = 2}
                  .in_layout(6));
}

TEST_CASE("a small workspace cuts the product into panels") {
  const Case test{.m = 270, .n = 261, .k = 129, .beta = 1, .workspace_limit = 300000};
  check_exact(test, one_of_each);
}

TEST_CASE("with no workspace, a kernel that needs none takes over") {
  check_exact({.m = 35, .n = 33, .k = 131, .beta = 1, .split_k = 4, .workspace_limit = 1});
}

TEST_CASE("blocks take several tiles each") {
  // The emulated GPU has two multiprocessors, and the host's blocks have 1536 rows.
  if (backend().speed != Speed::gpu) {
    return check_exact({.m = 1600, .n = 9, .k = kBackendHasKernels ? 64 : 1000}, one_of_each);
  }
  for (const float beta : {0.0F, 1.0F}) {
    check_exact({.m = 1300, .n = 4200, .k = 200, .transb = beta != 0, .beta = beta}, one_of_each);
  }
}

TEST_CASE("16-bit results survive a ragged tile between a block's whole ones") {
  // wgmma kernels hold them in registers while they multiply the next tile.
  const auto holds_back = [](const Route& route) {
    return route.input == Element::f16 &&
           (one_of_each(route) || route.kernel->family == Family::wgmma);
  };
  // On a GPU, every block gets several tiles, some of which end in the ragged edge.
  const std::int64_t m = backend().speed == Speed::gpu ? 24000 : 24;
  for (const std::int64_t k : {8, 200}) {
    check_exact({.m = m,
                 .n = 321,
                 .k = k,
                 .row_major = true,
                 .alpha = k == 8 ? 1.0F : -2.0F,
                 .inputs = {.aligned = true},
                 .result = {.aligned = true}},
                holds_back);
  }
}

TEST_CASE("the split pre-pass takes rows too long for its registers") {
  const auto splits = [](const Route& route) {
    return route.kernel == nullptr ? !route.on_gpu && keeps_fp32(route)
                                   : route.kernel->format == Format::f16x3;
  };
  const std::int64_t k = backend().speed == Speed::emulated ? 1100 : 17001;
  for (const int layout : {0, 1, 2, 3}) {
    const Case test{.m = 37, .n = 21, .k = k, .data = Data::lognormal, .split_k = 1};
    // At such a k the bound alone would admit high halves with no low ones.
    check(test.in_layout(layout), splits,
          [](const Route& route, const Product&, const Verdict& verdict) {
            if (route.on_gpu) CHECK(verdict.in_norm < 1e-6);
          });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
