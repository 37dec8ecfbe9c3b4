// sgemm's modes, cuBLAS and the reference against FP64, for every distribution and k from 1 to
// 10^6. With FASTGEMM_TEST_CSV naming a file, it also writes the figures there for the docs.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "support/checks.h"
#include "tools/bench/cublas_peer.h"

namespace fastgemm::testing {
namespace {

struct Size {
  std::int64_t side;
  std::int64_t k;
};

// Sides shrink as k grows, to keep the run short.
constexpr Size kSizes[] = {{256, 1},     {256, 4},     {256, 16},   {256, 64},
                           {256, 128},   {256, 256},   {256, 1024}, {256, 4096},
                           {128, 16384}, {32, 131072}, {8, 1000000}};

// On positive data, the error of a tensor core's sums comes closest to the limit here.
constexpr Size kMoreRandomSizes[] = {{256, 3072}, {256, 8192}};

constexpr Size kRealSizes[] = {{256, 64},   {256, 128},   {256, 1024},
                               {256, 4096}, {128, 16384}, {32, 50257}};

bool is_random(Data data) {
  return data <= Data::positive || data == Data::positive_f16 || data == Data::leading_zeros;
}

bool is_from_programs(Data data) {
  return is_real(data) || data == Data::triangular || data == Data::opposed;
}

// TF32 rounds the largest float to Inf, and subnormals to fewer bits.
bool suits_tf32(Data data) {
  return data != Data::special && data != Data::tiny && data != Data::settled_classifier &&
         data != Data::gaussian_kernel && data != Data::mixed;
}

struct Method {
  std::string name;
  Route route;
};

// The planner gives small products to SIMT, and prefers the GPU's newest family. So one kernel of
// each family, format and style of the default mode is also forced, and the best one for TF32.
std::vector<Method> methods(std::int64_t k) {
  std::vector<Method> list{{"fp32", {nullptr, Element::f32, Math::fp32, true}},
                           {"strict", {nullptr, Element::f32, Math::strict, true}}};
  const Problem problem{.k = k, .a = {}, .b = {}, .c = {}};
  const Route* tf32 = nullptr;
  for (const Route& route : backend().routes) {
    if (route.kernel == nullptr) continue;
    if (one_of_each(route) && serves(*route.kernel, problem)) list.push_back({route.name(), route});
    if (route.math != Math::tf32) continue;
    if (tf32 == nullptr || route.kernel->family > tf32->kernel->family) tf32 = &route;
  }
  if (tf32 != nullptr) list.push_back({"tf32", *tf32});
  return list;
}

void record(const Case& test, const std::string& method, const Verdict& verdict) {
  if (test.beta != 0) return;
  static std::ofstream csv = [] {
    const char* const path = std::getenv("FASTGEMM_TEST_CSV");
    std::ofstream file(path != nullptr ? path : "/dev/null");
    file << "data,side,k,method,in_norm,of_bound\n";
    return file;
  }();
  csv << kDataNames[static_cast<std::size_t>(test.data)] << ',' << test.m << ',' << test.k << ','
      << method << ',' << verdict.in_norm << ',' << verdict.of_bound << '\n'
      << std::flush;
}

const bench::CublasPeer& cublas_peer() {
  static const auto peer = bench::CublasPeer::load();
  if (!peer) {
    std::cerr << "cuBLAS could not be loaded\n";
    std::_Exit(77);
  }
  return *peer;
}

// cuBLAS is column-major, so a row-major product goes to it with its factors swapped.
std::vector<float> cublas_product(const Case& test, const Product& product) {
  const Call call = product.call();
  product.reset();
  if (test.row_major) {
    cublas_peer().multiply({"", test.transb, test.transa, test.n, test.m, test.k}, Element::f32,
                           Math::fp32, call.b, call.a, call.c);
  } else {
    cublas_peer().multiply({"", test.transa, test.transb, test.m, test.n, test.k}, Element::f32,
                           Math::fp32, call.a, call.b, call.c);
  }
  return product.judge(Math::fp32).values;
}

Verdict check_promises(const Case& test, const Product& product, const Method& method) {
  Verdict verdict = product.run(method.route);
  if (method.route.kernel != nullptr) CHECK(fastgemm_last_kernel() == method.route.name());
  const bool tf32 = method.route.math == Math::tf32;
  if (!tf32 || suits_tf32(test.data)) CHECK(verdict.of_bound <= 1);
  const bool selects = test.data == Data::identity || test.data == Data::one_hot;
  if (!tf32 && (test.data == Data::integers || (selects && test.beta == 0))) {
    CHECK(verdict.inexact == 0);
  }
  const Verdict again = product.run(method.route);
  CHECK(std::memcmp(again.values.data(), verdict.values.data(),
                    verdict.values.size() * sizeof(float)) == 0);
  return verdict;
}

// The default mode's error over cuBLAS's, on random data.
struct Ratios {
  double sum = 0;
  int count = 0;
};

void check_methods(const Case& test, const Product& product, const Verdict& cublas,
                   Ratios& ratios) {
  INFO(to_string(test));
  const Verdict reference = product.judge_reference();
  record(test, "cuBLAS", cublas);
  record(test, "reference", reference);
  // A wrong yardstick would pass anything.
  if (is_from_programs(test.data)) CHECK(cublas.in_norm < 1e-4);
  for (const Method& method : methods(test.k)) {
    INFO(method.name);
    const Verdict verdict = check_promises(test, product, method);
    record(test, method.name, verdict);
    if (!keeps_fp32(method.route)) continue;
    if (is_random(test.data)) CHECK(verdict.in_norm <= 2 * reference.in_norm);
    if (is_from_programs(test.data)) CHECK(verdict.in_norm <= std::max(2 * cublas.in_norm, 2e-7));
    if (method.name != "fp32" || test.data > Data::positive || test.k < 128 || test.beta != 0)
      continue;
    CHECK(verdict.in_norm <= 1.25 * cublas.in_norm);
    ratios.sum += verdict.in_norm / cublas.in_norm;
    ++ratios.count;
  }
}

// Takes the four transposes in turn.
void measure(Data data, const Size& size, int turn, Ratios& ratios, std::uint64_t seed = 1) {
  Case test =
      Case{.m = size.side, .n = size.side, .k = size.k, .data = data, .seed = seed}.in_layout(turn %
                                                                                              4);
  test.row_major = is_row_major(data);
  Product product(test, Element::f32);
  const std::vector<float> by_cublas = cublas_product(test, product);
  check_methods(test, product, product.judge_product(by_cublas), ratios);
  test.beta = 1;
  product.set_beta(test.beta);
  check_methods(test, product, product.judge_product(by_cublas), ratios);
}

TEST_CASE("the promises hold on the data of real programs, with at most twice cuBLAS's error") {
  Ratios unused;
  int turn = 0;
  for (std::size_t index = 0; index < kDataNames.size(); ++index) {
    const auto data = static_cast<Data>(index);
    if (!is_real(data) || data == Data::mixed) continue;
    for (const Size& size : kRealSizes) measure(data, size, turn++, unused);
  }
  for (std::uint64_t seed = 1; seed <= 24; ++seed)
    measure(Data::mixed, {256, 1024}, turn++, unused, seed);
}

TEST_CASE("the promises hold on every distribution, and the error is below cuBLAS's") {
  Ratios ratios;
  int turn = 0;
  for (std::size_t index = 0; index < kDataNames.size(); ++index) {
    const auto data = static_cast<Data>(index);
    if (is_real(data) || data == Data::digits || !has_error_bound(data)) continue;
    for (const Size& size : kSizes) measure(data, size, turn++, ratios);
    if (!is_random(data)) continue;
    int other_turn = turn;
    for (const Size& size : kMoreRandomSizes) measure(data, size, other_turn++, ratios);
  }
  MESSAGE("mean error over cuBLAS's: ", ratios.sum / ratios.count);
  CHECK(ratios.sum < ratios.count);
}

}  // namespace
}  // namespace fastgemm::testing
