// fastgemm_matmul: bias, activations, a C apart from D, scalars on the GPU and batches of
// pointers.
#include <doctest/doctest.h>

#include <cstring>

#include "support/checks.h"
#include "support/fused_product.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("fusion");

void check_fused(Case test, const FusedCase& fused, const RouteFilter& wanted = any_route) {
  INFO(to_string(fused));
  test.wide_result = true;
  check(test, wanted, [&](const Route& route, const Product& plain, const Verdict& sums) {
    REQUIRE(sums.inexact == 0);
    const FusedProduct product(test, plain.call(), sums.values, fused);
    const fastgemm_product call = product.call();
    const fastgemm_options options = plain.options_for(route);
    REQUIRE(fastgemm_matmul(&call, &options) == FASTGEMM_SUCCESS);
    const std::string kernel = fastgemm_last_kernel();
    INFO("fused by ", kernel);
    if (route.kernel != nullptr && !fused.has_pointers && test.k >= 128 &&
        test.workspace_limit == 0)
      CHECK(kernel == route.name());
    CHECK(product.count_wrong() == 0);
  });
}

constexpr FusedCase kEverything{.alpha = 0.0625,
                                .beta = -0.5,
                                .c_is_apart = true,
                                .bias_axis = FASTGEMM_BIAS_PER_COLUMN,
                                .activation = FASTGEMM_GELU,
                                .scalars_on_gpu = true};

TEST_CASE("every kernel fuses everything") {
  const Case shape{
      .m = 75, .n = 70, .k = 136, .inputs = {.aligned = true}, .result = {.aligned = true}};
  for (const Case& test : in_all_layouts(shape)) check_fused(test, kEverything);
}

TEST_CASE("a few long dot products are fused") {
  for (const Case& test : in_all_layouts({.m = 5, .n = 3, .k = 1100, .batch = 2}))
    check_fused(test, kEverything, one_of_each);
}

TEST_CASE("each part of a fusion works alone") {
  int layout = 0;
  for (const FusedCase& fused : {
           FusedCase{},
           FusedCase{.bias_axis = FASTGEMM_BIAS_PER_COLUMN},
           FusedCase{.beta = 1, .bias_axis = FASTGEMM_BIAS_PER_ROW},
           FusedCase{.activation = FASTGEMM_RELU, .wide_result = true},
           FusedCase{.alpha = 0.03125, .activation = FASTGEMM_GELU},
           FusedCase{.beta = 2, .c_is_apart = true},
           FusedCase{.alpha = -2, .scalars_on_gpu = true},
           FusedCase{.beta = 1, .scalars_on_gpu = true},
       }) {
    const Case test{.m = 41,
                    .n = 38,
                    .k = 129,
                    .batch = 2,
                    .result = {.padding = layout % 3, .offset = layout % 2}};
    check_fused(test.in_layout(layout), fused, one_of_each);
    layout += 3;
  }
}

TEST_CASE("whole tiles are fused, with a bias along either side") {
  if (backend().speed == Speed::emulated)
    return check_fused({.m = 128, .n = 128, .k = 128}, kEverything, one_of_each);
  for (const Case& test : in_all_layouts({.m = 384, .n = 384, .k = 128})) {
    check_fused(test, {.bias_axis = FASTGEMM_BIAS_PER_ROW, .activation = FASTGEMM_RELU});
    if (test.transa == test.transb) check_fused(test, kEverything);
  }
}

TEST_CASE("the sum of the slices is fused once") {
  for (const Case& test : in_all_layouts({.m = 21, .n = 36, .k = 700, .split_k = 3}))
    check_fused(test, kEverything, one_of_each);
}

TEST_CASE("parts of a product find their own bias and C") {
  const Case test{.m = 260, .n = 135, .k = 128, .workspace_limit = 200'000};
  check_fused(test, kEverything,
              [](const Route& route) { return one_of_each(route) && keeps_fp32(route); });
}

TEST_CASE("what the repair computes again is fused once") {
  for (const int every : {1, 23}) {
    // The first value of a row hides the others from f16x3, and meets only zeros.
    const auto values = [every](Place at) {
      const float digit = Generator{Data::digits, 1, 1}({at.in_b, 0, at.row * 1000 + at.l});
      if (at.l != 0) return digit;
      return !at.in_b && at.row % every == 0 ? 0x1p60F : 0.0F;
    };
    for (const FusedCase& fused :
         {kEverything, FusedCase{.beta = 1, .bias_axis = FASTGEMM_BIAS_PER_ROW}}) {
      for (const Case& test : in_all_layouts({.m = 70, .n = 90, .k = 128, .values = values}))
        check_fused(test, fused,
                    [](const Route& route) { return keeps_fp32(route) && one_of_each(route); });
    }
  }
}

TEST_CASE("a batch of pointers follows each of them") {
  FusedCase fused = kEverything;
  fused.has_pointers = true;
  for (const Storage& storage : {Storage{.aligned = true}, Storage{.padding = 1, .offset = 1}}) {
    const Case shape{.m = 37, .n = 40, .k = 131, .batch = 3, .inputs = storage, .result = storage};
    for (const Case& test : in_all_layouts(shape))
      check_fused(test, test.transa ? fused : FusedCase{.has_pointers = true},
                  storage.aligned ? any_route : one_of_each);
  }
}

TEST_CASE("alpha = 0 on the GPU ignores NaN in A, and k = 0 still adds the bias") {
  for (const std::int64_t k : {0, 130}) {
    const Case test{.m = 19, .n = 24, .k = k, .alpha = 0, .values = [](Place) { return NAN; }};
    FusedCase fused = kEverything;
    fused.alpha = 0;
    check_fused(test, fused, one_of_each);
  }
}

TEST_CASE("a product with a bad or unknown field is refused, and D stays as it was") {
  const Case test{.m = 5, .n = 6, .k = 7, .wide_result = true};
  check(test, one_of_each, [&](const Route&, const Product& plain, const Verdict& sums) {
    const FusedProduct product(test, plain.call(), sums.values, kEverything);
    struct Newer {
      fastgemm_product known;
      std::int64_t unknown = 0;
    };
    const auto refuses = [&](const char* cause, fastgemm_status status, auto change) {
      Newer call{product.call()};
      change(call);
      CHECK(fastgemm_matmul(&call.known, nullptr) == status);
      CHECK_MESSAGE(std::strstr(fastgemm_last_error(), cause) != nullptr,
                    std::string(fastgemm_last_error()));
      CHECK(product.result_is_untouched());
    };
    refuses("size", FASTGEMM_INVALID_ARGUMENT, [](Newer& call) { call.known.size = 0; });
    refuses("activation", FASTGEMM_INVALID_ARGUMENT,
            [](Newer& call) { call.known.activation = 3; });
    refuses("bias_axis", FASTGEMM_INVALID_ARGUMENT, [](Newer& call) { call.known.bias_axis = 2; });
    refuses("ldd", FASTGEMM_INVALID_ARGUMENT, [](Newer& call) { call.known.ldd = 1; });
    refuses("ldc", FASTGEMM_INVALID_ARGUMENT, [](Newer& call) { call.known.ldc = 1; });
    refuses("newer", FASTGEMM_NOT_SUPPORTED, [](Newer& call) {
      call.known.size = sizeof call;
      call.unknown = 1;
    });
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
