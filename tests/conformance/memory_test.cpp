// What a call may read and write. Every case has NaN in all its gaps, and in C when beta is 0.
#include <doctest/doctest.h>

#include <cmath>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("memory");

TEST_CASE("alpha = 0 reads neither A nor B") {
  for (const float beta : {0.0F, 1.0F, -2.0F}) {
    const Case test{.m = 9,
                    .n = 14,
                    .k = 130,
                    .alpha = 0,
                    .beta = beta,
                    .values = [](Place) { return NAN; },
                    .result = {.padding = 3}};
    check(test, one_of_each,
          [](const Route& route, const Product& product, const Verdict& verdict) {
            CHECK(verdict.inexact == 0);
            Call call = product.call();
            call.a = call.b = nullptr;
            const fastgemm_options options = product.options_for(route);
            product.reset();
            CHECK(invoke(call, &options) == FASTGEMM_SUCCESS);
            CHECK(product.judge(route.math).inexact == 0);
          });
  }
}

TEST_CASE("k = 0 scales C, and an empty C is not touched") {
  for (const Case& shape :
       {Case{.m = 8, .n = 12, .k = 0, .batch = 2, .beta = 0.5}, Case{.m = 0, .n = 5, .k = 3},
        Case{.m = 5, .n = 0, .k = 3}, Case{.m = 5, .n = 5, .k = 3, .batch = 0}}) {
    for (const Case& test : in_all_layouts(shape)) check_exact(test, one_of_each);
  }
}

TEST_CASE("pointers off alignment and odd leading dimensions") {
  for (const Storage& storage :
       {Storage{.offset = 1}, Storage{.padding = 1}, Storage{.padding = 3, .offset = 3}}) {
    const Case shape{.m = 64,
                     .n = 72,
                     .k = 128,
                     .beta = storage.offset == 1 ? 1.0F : 0.0F,
                     .inputs = storage,
                     .result = storage};
    for (const Case& test : in_all_layouts(shape)) check_exact(test);
  }
}

TEST_CASE(
    "pointers off alignment by every amount, for long enough to go round a thin kernel's ring") {
  for (int skew = 0; skew < 8; ++skew) {
    const Storage storage{.padding = skew, .offset = skew * 3 % 8};
    const Case shape{.m = 72, .n = 10, .k = 643, .inputs = storage, .split_k = 1};
    for (const int layout : {skew, 7 - skew}) check_exact(shape.in_layout(layout), thin_or_cpu);
  }
}

TEST_CASE("aligned lines keep their padding") {
  for (const bool wide_result : {false, true}) {
    const Case shape{.m = 45,
                     .n = 61,
                     .k = 133,
                     .wide_result = wide_result,
                     .inputs = {.aligned = true},
                     .result = {.aligned = true}};
    for (const Case& test : in_all_layouts(shape)) check_exact(test);
  }
}

TEST_CASE("read-only inputs, and matrices that end with their mapping") {
  for (const Case& shape :
       {Case{.m = 37, .n = 19, .k = 131, .beta = 1}, Case{.m = 40, .n = 24, .k = 136}}) {
    for (Case test : in_all_layouts(shape)) {
      test.inputs.fenced = test.result.fenced = true;
      check_exact(test);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
