#include <doctest/doctest.h>

#include "support/checks.h"
#include "support/oracle.h"
#include "tools/bench/resources.h"

namespace fastgemm::testing {
namespace {

// C is far too large to check whole, so its first and last columns stand for it, and those on
// either side of element 2^31.
TEST_CASE("C with over 2^31 elements" * doctest::test_suite("extremes")) {
  if (!has_room_for(14)) return;
  constexpr std::int64_t kSide = 46400;
  constexpr std::int64_t kDepth = 128;
  const Generator digits{Data::digits, kDepth, 1};
  std::vector<float> values;
  values.reserve(kSide * kDepth);
  for (std::int64_t i = 0; i < kSide * kDepth; ++i)
    values.push_back(digits({false, i / kDepth, i % kDepth}));
  const bench::DeviceArray<float> c(kSide * kSide);

  for (const Element input : {Element::f32, Element::f16, Element::bf16}) {
    const StoredMatrix a(values, 1, kSide, kDepth, true, input, {});
    for (const Route& route : backend().routes) {
      if (route.input != input || !one_of_each(route)) continue;
      INFO(route.name());
      const fastgemm_options options = Product({}, input).options_for(route);
      check_cuda(cudaMemset(c.get(), 0xff, kSide * kSide * sizeof(float)), "poison C");
      REQUIRE(fastgemm_gemm(static_cast<fastgemm_type>(input), FASTGEMM_F32, FASTGEMM_COL_MAJOR,
                            FASTGEMM_TRANS, FASTGEMM_NO_TRANS, kSide, kSide, kDepth, 1, a.data(),
                            kDepth, 0, a.data(), kDepth, 0, 0, c.get(), kSide, 0, 1,
                            &options) == FASTGEMM_SUCCESS);
      for (const std::int64_t col : {std::int64_t{0}, (std::int64_t{1} << 31) / kSide, kSide - 1}) {
        std::vector<float> column(kSide);
        check_cuda(cudaMemcpy(column.data(), c.get() + col * kSide, kSide * sizeof(float),
                              cudaMemcpyDefault),
                   "copy");
        const std::vector<float> row(values.begin() + col * kDepth,
                                     values.begin() + (col + 1) * kDepth);
        CHECK(column == openblas_product(values, row, kSide, 1, kDepth));
      }
    }
  }
}

}  // namespace
}  // namespace fastgemm::testing
