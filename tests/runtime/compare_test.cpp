#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <memory>

#include "core/error_bound.h"
#include "diagnostics/compare/reference.h"
#include "diagnostics/compare/summary.h"
#include "runtime/caller_blas.h"
#include "runtime/exact_product.h"

namespace fastgemm::testing {
namespace {

// Every other test trusts these.
TEST_CASE("the error bounds are the documented ones") {
  const auto at = [](Element input, Element output, Math math, double magnitude, double result) {
    return error_bound(input, output, math, 62, -3).at(magnitude, result);
  };
  constexpr Element kF32 = Element::f32;
  CHECK(at(kF32, kF32, Math::fp32, 1, 1) == 64 * 0x1p-24);
  CHECK(at(kF32, kF32, Math::strict, 1, 1) == 64 * 0x1p-24);
  CHECK(at(kF32, kF32, Math::fp32, 0, 0) == (62 * 3 + 2) * 0x1p-149);
  CHECK(at(kF32, kF32, Math::tf32, 1, 1) == 0x1p-10 + 4 * 65 * 0x1p-24);
  CHECK(at(Element::f16, kF32, Math::fp32, 1, 1) == 4 * 64 * 0x1p-24);
  CHECK(at(Element::f16, Element::f16, Math::fp32, 2, -1) == 8 * 64 * 0x1p-24 + 0x1p-11 + 0x1p-25);
  CHECK(at(Element::bf16, Element::bf16, Math::fp32, 2, -1) == 8 * 64 * 0x1p-24 + 0x1p-8);
}

TEST_CASE("a difference is measured against twice the bound") {
  for (const Triangle triangle : {Triangle::none, Triangle::lower}) {
    const auto worst_with = [&](float factor) {
      const ExactProduct product({.m = 9, .n = 9, .k = 62, .triangle = triangle});
      Reference reference(product.problem(), native_caller_blas().host_blas());
      reference.compute();
      CHECK(product.is_untouched());
      product.call();
      const Output& c = product.problem().c;
      static_cast<float*>(c.data)[c.offset(0, 8, 3)] *= factor;
      return reference.difference().worst;
    };
    // All terms are positive, so the bound is 64 * 2^-24 of the result.
    CHECK(worst_with(1) == 0);
    CHECK(worst_with(1 + 0x1p-18F) == doctest::Approx(0.5).epsilon(0.02));
    CHECK(worst_with(1 + 0x1p-16F) == doctest::Approx(2).epsilon(0.02));
    CHECK(std::isinf(worst_with(std::numeric_limits<float>::quiet_NaN())));
  }
}

TEST_CASE("a tally counts a million calls of more shapes than it has rows") {
  const auto tally = std::make_unique<Tally>();
  for (std::int64_t i = 0; i < 1000000; ++i) {
    const double worst = i == 999999 ? 3 : 0;
    tally->add(TallyKey::of("sgemm_", {'N', 'N', i % 5000, 1, 1, 1}, "host"), {1, 1, 2, worst});
  }
  const Summary summary(*tally);
  CHECK(summary.rows.size() <= Tally::kRows + 1);
  CHECK(summary.total.calls == 1000000);
  CHECK(summary.total.peer_seconds == 2000000);
  CHECK(!summary.within_bounds());
  CHECK(summary.table().find("OUT OF BOUNDS") != std::string::npos);
}

}  // namespace
}  // namespace fastgemm::testing
