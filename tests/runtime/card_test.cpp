// What only a real card and driver can show about staging.
#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <numeric>

#include "runtime/product.h"

namespace fastgemm::testing {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

bool ran_on_gpu() { return std::strcmp(fastgemm_last_kernel(), "host") != 0; }

std::size_t free_on_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

// The driver maps pinned memory as shared.
std::size_t shared_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "RssShmem:") status >> kibibytes;
  }
  return kibibytes << 10;
}

void check_on_gpu(const Product& product) {
  CHECK(product.call() == FASTGEMM_SUCCESS);
  CHECK(ran_on_gpu());
  CHECK(product.is_right());
}

TEST_CASE("a 16384-cubed product is right within caps of 256 MiB and 32 MiB") {
  constexpr std::int64_t kSide = 16384;
  check_on_gpu(Product({256, 256, 256}));  // loads the kernels, which no cap covers
  std::vector<float> a(kSide * kSide);
  std::vector<float> c(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i * 2654435761U >> 13 & 3);
  const std::size_t free_before = free_on_card();
  const std::size_t shared_before = shared_resident_bytes();
  REQUIRE(fastgemm_sgemm(101, 111, 111, kSide, kSide, kSide, 1, a.data(), kSide, a.data(), kSide, 0,
                         c.data(), kSide, nullptr) == FASTGEMM_SUCCESS);
  CHECK(ran_on_gpu());
  const std::size_t on_card = free_before - free_on_card();
  const std::size_t pinned = shared_resident_bytes() - shared_before;
  MESSAGE("it took ", on_card / kMiB, " MiB more of the card, and pinned ", pinned / kMiB, " MiB");
  CHECK(on_card <= 256 * kMiB);
  CHECK(pinned <= 32 * kMiB);

  const auto times = [&](const std::vector<float>& matrix, const std::vector<double>& x) {
    std::vector<double> y(kSide);
    for (std::size_t i = 0; i < y.size(); ++i) {
      y[i] = std::transform_reduce(x.begin(), x.end(), &matrix[i * kSide], 0.0);
    }
    return y;
  };
  std::vector<double> x(kSide);
  std::iota(x.begin(), x.end(), 1);
  CHECK((times(c, x) == times(a, times(a, x))));
}

TEST_CASE("memory that is registered wholly or in part") {
  for (const float beta : {0.0F, 2.0F}) {
    for (const std::size_t parts : {1, 2}) {
      Product product({.m = 400, .n = 300, .k = 200, .beta = beta});
      const auto matrices = {Product::kA, Product::kC};
      for (const Product::Matrix matrix : matrices) {
        const std::span<std::byte> bytes = product.storage(matrix);
        REQUIRE(cudaHostRegister(bytes.data(), bytes.size() / parts, 0) == cudaSuccess);
      }
      check_on_gpu(product);
      for (const Product::Matrix matrix : matrices)
        cudaHostUnregister(product.storage(matrix).data());
    }
  }
}

TEST_CASE("ssyrk in several blocks, from host and from device memory") {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    Product product({.m = 4200, .n = 4200, .k = 3, .triangle = triangle});
    check_on_gpu(product);
    product.restore();
    const auto to_card = [&](Product::Matrix matrix) {
      const std::span<std::byte> bytes = product.storage(matrix);
      void* copy = nullptr;
      REQUIRE(cudaMalloc(&copy, bytes.size()) == cudaSuccess);
      cudaMemcpy(copy, bytes.data(), bytes.size(), cudaMemcpyDefault);
      return copy;
    };
    void* const a = to_card(Product::kA);
    void* const c = to_card(Product::kC);
    product.job().problem.a.data = a;
    product.job().problem.c.data = c;
    CHECK(product.call() == FASTGEMM_SUCCESS);
    const std::span<std::byte> result = product.storage(Product::kC);
    cudaMemcpy(result.data(), c, result.size(), cudaMemcpyDefault);
    CHECK(product.is_right());
    cudaFree(a);
    cudaFree(c);
  }
}

TEST_CASE("staging works after cudaDeviceReset") {
  check_on_gpu(Product({1000, 900, 20}));
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  check_on_gpu(Product({1000, 900, 20}));
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("a nearly full card") {
  check_on_gpu(Product({64, 64, 64}));
  void* hoard = nullptr;
  REQUIRE(cudaMalloc(&hoard, free_on_card() - 64 * kMiB) == cudaSuccess);
  const Product product({6000, 6000, 2});
  CHECK(product.call() == FASTGEMM_SUCCESS);
  CHECK(product.is_right());
  cudaFree(hoard);
}

}  // namespace
}  // namespace fastgemm::testing

int main(int argc, char** argv) {
  setenv("FASTGEMM_DEVICE", "gpu", 1);
  setenv("FASTGEMM_DEVICE_MEMORY", "256M", 1);
  setenv("FASTGEMM_PINNED_MEMORY", "32M", 1);
  if (std::strstr(fastgemm_info(), "runs on device") == nullptr) {
    std::cerr << "no GPU is in use\n";
    std::_Exit(77);
  }
  return doctest::Context(argc, argv).run();
}
