// Products that take each wgmma kernel through all of its pipeline. The conformance suite keeps its
// emulated products within a tile or two, and so would seldom reuse a stage or form a cluster.
#include <doctest/doctest.h>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("wgmma");

template <class MakeCase>
void check_each_kernel(int layouts, MakeCase make_case) {
  int turn = 0;
  for (const Route& route : backend().routes) {
    if (route.kernel == nullptr || route.kernel->family != Family::wgmma) continue;
    for (int i = 0; i < layouts; ++i) {
      Case test = make_case(*route.kernel).in_layout(4 + turn++ % 4);  // row-major
      test.inputs.aligned = test.result.aligned = true;
      test.split_k = 1;
      check_exact(test, [&](const Route& each) { return &each == &route; });
    }
  }
}

// With an even number of rows of tiles, most kernels run as pairs of blocks.
TEST_CASE("pairs of blocks go round the ring, in every layout") {
  check_each_kernel(4, [](const KernelSpec& spec) {
    return Case{
        .m = 2 * spec.tile_m - 3, .n = spec.tile_n + 8, .k = spec.stages * spec.tile_k + 69};
  });
}

TEST_CASE("lone blocks store one tile while they multiply the next") {
  for (const bool wide_result : {false, true}) {
    check_each_kernel(1, [&](const KernelSpec& spec) {
      return Case{.m = 3 * spec.tile_m,
                  .n = 2 * spec.tile_n - 3,
                  .k = 130,
                  .alpha = wide_result ? -2.0F : 1.0F,
                  .wide_result = wide_result};
    });
  }
}

TEST_CASE("a batch's tiles follow each other through the ring, and add to C") {
  check_each_kernel(1, [](const KernelSpec& spec) {
    return Case{.m = spec.tile_m + 9, .n = spec.tile_n, .k = 200, .batch = 2, .beta = 1};
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
