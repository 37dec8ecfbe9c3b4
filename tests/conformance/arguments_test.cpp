// A bad call is refused with a message that names the argument, and C stays as it was.
#include <doctest/doctest.h>

#include <cstring>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("arguments");

struct Mistake {
  const char* named;
  void (*make)(Call&, fastgemm_options&);
};

// clang-format off
constexpr Mistake kMistakes[] = {
    {"layout = 7",          [](Call& call, fastgemm_options&) { call.layout = 7; }},
    {"transa = 88",         [](Call& call, fastgemm_options&) { call.transa = 'X'; }},
    {"transb = 0",          [](Call& call, fastgemm_options&) { call.transb = 0; }},
    {"m = -1",              [](Call& call, fastgemm_options&) { call.m = -1; }},
    {"n = -2",              [](Call& call, fastgemm_options&) { call.n = -2; }},
    {"k = 4294967296",      [](Call& call, fastgemm_options&) { call.k = std::int64_t{1} << 32; }},
    {"batch = -1",          [](Call& call, fastgemm_options&) { call.batch = -1; }},
    {"lda = 5",             [](Call& call, fastgemm_options&) { call.lda = 5; }},
    {"ldb = 0",             [](Call& call, fastgemm_options&) { call.ldb = 0; }},
    {"ldc = -6",            [](Call& call, fastgemm_options&) { call.ldc = -6; }},
    {"a = NULL",            [](Call& call, fastgemm_options&) { call.a = nullptr; }},
    {"b = NULL",            [](Call& call, fastgemm_options&) { call.b = nullptr; }},
    {"c = NULL",            [](Call& call, fastgemm_options&) { call.c = nullptr; }},
    {"overflow",            [](Call& call, fastgemm_options&) { call.lda = INT64_MAX / 2; }},
    {"stride_a = -1",       [](Call& call, fastgemm_options&) { call.stride_a = -1; }},
    {"stride_c = 35",       [](Call& call, fastgemm_options&) { call.stride_c = 35; }},
    {"input = 9",           [](Call& call, fastgemm_options&) { call.input = 9; }},
    {"output = 1",          [](Call& call, fastgemm_options&) { call.output = FASTGEMM_F16; }},
    {"options.size = 0",    [](Call&, fastgemm_options& options) { options.size = 0; }},
    {"options.math = 4",    [](Call&, fastgemm_options& options) { options.math = 4; }},
    {"options.device = -1", [](Call&, fastgemm_options& options) { options.device = -1; }},
    {"workspace = NULL",    [](Call&, fastgemm_options& options) { options.workspace_size = 8; }},
    {"\"fastest\"",         [](Call&, fastgemm_options& options) { options.kernel = "fastest"; }},
};
// clang-format on

TEST_CASE("each mistake is named, in both layouts") {
  for (const bool row_major : {false, true}) {
    const Product product({.m = 6, .n = 6, .k = 6, .batch = 2, .row_major = row_major, .beta = 2},
                          Element::f32);
    const std::vector<float> before = product.judge(Math::fp32).values;
    for (const Mistake& mistake : kMistakes) {
      Call call = product.call();
      fastgemm_options options{};
      options.size = sizeof options;
      mistake.make(call, options);
      CHECK(invoke(call, &options) == FASTGEMM_INVALID_ARGUMENT);
      const std::string message = fastgemm_last_error();
      INFO(message);
      CHECK(message.find(mistake.named) != std::string::npos);
      CHECK(fastgemm_last_status() == FASTGEMM_INVALID_ARGUMENT);
      CHECK(product.judge(Math::fp32).values == before);
    }
    CHECK(invoke(product.call(), nullptr) == FASTGEMM_SUCCESS);
    CHECK(std::string(fastgemm_last_error()).empty());
  }
}

TEST_CASE("device memory must be aligned" * doctest::skip(!kBackendHasKernels)) {
  const Product product({.m = 6, .n = 6, .k = 6, .beta = 2}, Element::f32);
  const std::vector<float> before = product.judge(Math::fp32).values;
  Call call = product.call();
  call.b = static_cast<const char*>(call.b) + 1;
  CHECK(invoke(call, nullptr) == FASTGEMM_INVALID_ARGUMENT);
  CHECK(std::string(fastgemm_last_error()).find("b is not aligned") != std::string::npos);
  CHECK(product.judge(Math::fp32).values == before);
}

TEST_CASE("the typed entry points take options that end after the stream") {
  fastgemm_options options{};
  std::memset(&options, 0xff, sizeof options);
  options.size = offsetof(fastgemm_options, stream) + sizeof options.stream;
  options.stream = nullptr;
  const Case test{.m = 5, .n = 6, .k = 7, .transa = true, .alpha = 2, .beta = 3};

  const Product singles(test, Element::f32);
  Call call = singles.call();
  CHECK(fastgemm_sgemm(call.layout, call.transa, call.transb, 5, 6, 7, 2,
                       static_cast<const float*>(call.a), call.lda,
                       static_cast<const float*>(call.b), call.ldb, 3, static_cast<float*>(call.c),
                       call.ldc, &options) == FASTGEMM_SUCCESS);
  CHECK(singles.judge(Math::fp32).inexact == 0);

  const Product halves(test, Element::f16);
  call = halves.call();
  CHECK(fastgemm_hgemm(call.layout, call.transa, call.transb, 5, 6, 7, 2,
                       static_cast<const fastgemm_half*>(call.a), call.lda,
                       static_cast<const fastgemm_half*>(call.b), call.ldb, 3,
                       static_cast<fastgemm_half*>(call.c), call.ldc,
                       &options) == FASTGEMM_SUCCESS);
  CHECK(halves.judge(Math::fp32).inexact == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
