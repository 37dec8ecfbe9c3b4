// sgemm's modes, cuBLAS and OpenBLAS against FP64, for every distribution and k from 1 to 10^6.
// With FASTGEMM_TEST_CSV naming a file, it also writes the figures there for plot.py.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "bench/cublas_peer.h"
#include "support/checks.h"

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

struct Method {
  const char* name;
  Route route;
};

// The planner gives small products to SIMT, so the card's best split kernel is also forced.
std::vector<Method> methods() {
  std::vector<Method> list{{"fp32", {nullptr, Element::f32, Math::fp32, true}},
                           {"strict", {nullptr, Element::f32, Math::strict, true}}};
  for (const auto& [name, format] : {std::pair{"split", Format::split}, {"tf32", Format::tf32}}) {
    const Route* fastest = nullptr;
    for (const Route& route : backend().routes) {
      if (route.kernel == nullptr || route.kernel->format != format) continue;
      if (fastest == nullptr || route.kernel->family > fastest->kernel->family) fastest = &route;
    }
    if (fastest != nullptr) list.push_back({name, *fastest});
  }
  return list;
}

void record(const Case& test, const char* method, const Verdict& verdict) {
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

Verdict run_cublas(const Case& test, const Product& product) {
  const Call call = product.call();
  product.reset();
  cublas_peer().multiply({"", test.transa, test.transb, test.m, test.n, test.k}, Element::f32,
                         Math::fp32, call.a, call.b, call.c);
  return product.judge(Math::fp32);
}

Verdict check_promises(const Case& test, const Product& product, const Method& method) {
  INFO(std::string(method.name), " ", to_string(test));
  Verdict verdict = product.run(method.route);
  const bool tf32 = method.route.math == Math::tf32;
  // TF32 rounds the largest float to Inf, and subnormals to fewer bits.
  if (!tf32 || (test.data != Data::special && test.data != Data::tiny))
    CHECK(verdict.of_bound <= 1);
  if (!tf32 && (test.data == Data::integers || (test.data == Data::identity && test.beta == 0))) {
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

void measure(Case test, Ratios& ratios) {
  const Product product(test, Element::f32);
  const Verdict cublas = run_cublas(test, product);
  const Verdict openblas = product.judge_openblas();
  record(test, "cuBLAS", cublas);
  record(test, "OpenBLAS", openblas);
  for (const Method& method : methods()) {
    const Verdict verdict = check_promises(test, product, method);
    record(test, method.name, verdict);
    if (method.name != std::string("fp32") || test.data > Data::positive) continue;
    INFO(to_string(test));
    CHECK(verdict.in_norm <= 2 * openblas.in_norm);
    if (test.k < 128) continue;
    CHECK(verdict.in_norm <= 1.25 * cublas.in_norm);
    ratios.sum += verdict.in_norm / cublas.in_norm;
    ++ratios.count;
  }

  test.beta = 1;
  const Product onto_c(test, Element::f32);
  for (const Method& method : methods()) check_promises(test, onto_c, method);
}

TEST_CASE("the promises hold on every distribution, and the error is below cuBLAS's") {
  Ratios ratios;
  int turn = 0;
  for (std::size_t index = 0; index < static_cast<std::size_t>(Data::digits); ++index) {
    const auto data = static_cast<Data>(index);
    for (const Size& size : kSizes) {
      measure(Case{.m = size.side, .n = size.side, .k = size.k, .data = data}.in_layout(turn++ % 4),
              ratios);
    }
  }
  MESSAGE("mean error over cuBLAS's: ", ratios.sum / ratios.count);
  CHECK(ratios.sum < ratios.count);
}

}  // namespace
}  // namespace fastgemm::testing
