// What only a real GPU and driver can show about staging.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <numeric>
#include <thread>

#include "runtime/exact_product.h"
#include "runtime/on_gpu.h"
#include "runtime/threads.h"
#include "support/run_tests.h"

namespace fastgemm::testing {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

bool ran_on_gpu() { return std::strcmp(fastgemm_last_kernel(), "host") != 0; }

std::size_t free_on_gpu() {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

std::size_t process_bytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kibibytes;
  }
  return kibibytes << 10;
}

// The driver maps pinned memory as shared.
std::size_t shared_resident_bytes() { return process_bytes("RssShmem:"); }

void check_on_gpu(const ExactProduct& product) {
  CHECK(product.call() == FASTGEMM_SUCCESS);
  CHECK(ran_on_gpu());
  CHECK(product.is_right());
}

TEST_CASE("a 16384-cubed product is right within caps of 256 MiB and 32 MiB") {
  constexpr std::int64_t kSide = 16384;
  check_on_gpu(ExactProduct({256, 256, 256}));  // loads the kernels, which no cap covers
  std::vector<float> a(kSide * kSide);
  std::vector<float> c(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>(i * 2654435761U >> 13 & 3);
  const std::size_t free_before = free_on_gpu();
  const std::size_t shared_before = shared_resident_bytes();
  REQUIRE(fastgemm_sgemm(101, 111, 111, kSide, kSide, kSide, 1, a.data(), kSide, a.data(), kSide, 0,
                         c.data(), kSide, nullptr) == FASTGEMM_SUCCESS);
  CHECK(ran_on_gpu());
  const std::size_t on_gpu = free_before - free_on_gpu();
  const std::size_t pinned = shared_resident_bytes() - shared_before;
  MESSAGE("it took ", on_gpu / kMiB, " MiB more of the GPU, and pinned ", pinned / kMiB, " MiB");
  CHECK(on_gpu <= 256 * kMiB);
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
      ExactProduct product({.m = 400, .n = 300, .k = 200, .beta = beta});
      const auto matrices = {ExactProduct::kA, ExactProduct::kC};
      for (const ExactProduct::Matrix matrix : matrices) {
        const std::span<std::byte> bytes = product.storage(matrix);
        REQUIRE(cudaHostRegister(bytes.data(), bytes.size() / parts, 0) == cudaSuccess);
      }
      check_on_gpu(product);
      for (const ExactProduct::Matrix matrix : matrices)
        cudaHostUnregister(product.storage(matrix).data());
    }
  }
}

TEST_CASE("ssyrk in several blocks, from host and from device memory") {
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    ExactProduct product({.m = 4200, .n = 4200, .k = 3, .triangle = triangle});
    check_on_gpu(product);
    product.restore();
    const OnGpu on_gpu(product, {ExactProduct::kA, ExactProduct::kC});
    CHECK(product.call() == FASTGEMM_SUCCESS);
    on_gpu.fetch();
    CHECK(product.is_right());
  }
}

TEST_CASE("staging works after cudaDeviceReset") {
  check_on_gpu(ExactProduct({1000, 900, 20}));
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  check_on_gpu(ExactProduct({1000, 900, 20}));
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("a call leaves the thread's GPU and context as they were") {
  auto* const get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  const auto context = [&] {
    CUcontext current = nullptr;
    CHECK(get_context(&current) == CUDA_SUCCESS);
    return current;
  };
  int gpus = 0;
  REQUIRE(cudaGetDeviceCount(&gpus) == cudaSuccess);
  std::thread([&] {
    check_on_gpu(ExactProduct({90, 70, 20}));
    CHECK(context() == nullptr);
    for (int gpu = gpus - 1; gpu >= 0; --gpu) {
      CHECK(cudaSetDevice(gpu) == cudaSuccess);
      CUctx_st* const before = context();
      check_on_gpu(ExactProduct({90, 70, 20}));
      CHECK(context() == before);
    }
  }).join();
}

TEST_CASE("memory stays flat under mixed calls from 64 threads") {
  const auto mixed_call = [](int thread) {
    const auto type = static_cast<Element>(thread % 3);
    ExactProduct product({.m = 30 + thread,
                          .n = 70,
                          .k = 130,
                          .batch = 1 + thread % 2,
                          .input = type,
                          .output = type});
    std::optional<OnGpu> on_gpu;
    if (thread % 4 == 1) on_gpu.emplace(product, std::initializer_list{ExactProduct::kA});
    if (thread % 4 >= 2)
      on_gpu.emplace(product,
                     std::initializer_list{ExactProduct::kA, ExactProduct::kB, ExactProduct::kC});
    if (product.call() != FASTGEMM_SUCCESS || !ran_on_gpu()) return false;
    if (on_gpu) on_gpu->fetch();
    return product.is_right();
  };
  CHECK(call_from_64_threads(1, mixed_call).wrong == 0);
  const std::size_t free_before = free_on_gpu();
  const std::size_t resident_before = process_bytes("VmRSS:");
  const Calls calls = call_from_64_threads(seconds_wanted(2), mixed_call);
  const std::size_t resident = process_bytes("VmRSS:");
  MESSAGE(calls.made, " calls; KiB free on the GPU: ", free_before >> 10, " to ",
          free_on_gpu() >> 10, "; resident: ", resident_before >> 10, " to ", resident >> 10);
  CHECK(calls.wrong == 0);
  CHECK(free_on_gpu() + 64 * kMiB >= free_before);
  CHECK(resident <= resident_before + 64 * kMiB);
}

TEST_CASE("a call with operands on both sides gives its memory back after a rest") {
  ExactProduct product({6000, 6000, 2});
  const OnGpu on_gpu(product, {ExactProduct::kA});
  CHECK(product.call() == FASTGEMM_SUCCESS);
  const std::size_t free_in_use = free_on_gpu();
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  CHECK(free_on_gpu() >= free_in_use + 32 * kMiB);
  CHECK(product.is_right());
}

TEST_CASE("a nearly full GPU") {
  check_on_gpu(ExactProduct({64, 64, 64}));
  void* hoard = nullptr;
  REQUIRE(cudaMalloc(&hoard, free_on_gpu() - 64 * kMiB) == cudaSuccess);
  const ExactProduct product({6000, 6000, 2});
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
  // Not through the library, whose first call belongs to the tests. With a context of the
  // program's own, they need no worker.
  if (cudaFree(nullptr) != cudaSuccess) {
    std::cerr << "skipped: there is no usable GPU\n";
    std::_Exit(fastgemm::testing::kSkipped);
  }
  return fastgemm::testing::run_tests(argc, argv);
}
