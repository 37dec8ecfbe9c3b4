// Fails each device operation and each host allocation of a call in turn, through the entry points.
#include <doctest/doctest.h>
#include <fastgemm/cblas.h>

#include <cstring>

#include "runtime/exact_product.h"
#include "runtime/fake_device.h"
#include "runtime/heap.h"
#include "runtime/stderr_capture.h"
#include "runtime/threads.h"

namespace fastgemm::testing {
namespace {

// The plain build tries every point of failure. Sanitizers are ten times slower, and take a sample.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr std::int64_t kSweepStep = 7;
#else
constexpr std::int64_t kSweepStep = 1;
#endif

const Recipe kRecipes[] = {
    {.m = 90, .n = 70, .k = 20},
    {.m = 90, .n = 70, .k = 20, .beta = 0, .gap = 0},
    {.m = 80, .n = 80, .k = 9, .triangle = Triangle::lower},
    {.m = 80, .n = 80, .k = 9, .a = Major::mn, .triangle = Triangle::upper},
    {.m = 20, .n = 24, .k = 16, .batch = 15, .input = Element::f16, .output = Element::f16},
    {.m = 30, .n = 20, .k = 900},
    {.m = 50, .n = 40, .k = 10, .input = Element::c64, .output = Element::c64},
    {.m = 60,
     .n = 60,
     .k = 9,
     .input = Element::f64,
     .output = Element::f64,
     .triangle = Triangle::upper},
    {.m = 2, .n = 1500, .k = 2, .gap = 0},
};

bool ran_on_host() { return std::strcmp(fastgemm_last_kernel(), "host") == 0; }

struct HealthyGpu {
  HealthyGpu() { heal(); }
  ~HealthyGpu() { heal(); }
  void heal() { gpu.controls = {}; }

  FakeDevice& gpu = the_gpu();
};

TEST_CASE_FIXTURE(HealthyGpu, "whichever device operation fails, beta is applied once") {
  for (const Recipe& recipe : kRecipes) {
    for (const int variant : {0, 1, 2, 3}) {
      const bool sticky = variant % 2 == 1;
      CAPTURE(&recipe - kRecipes);
      CAPTURE(variant);
      ExactProduct product(recipe);
      std::int64_t failing = 0;
      for (bool failed = true; failed; failing += kSweepStep) {
        CAPTURE(failing);
        gpu.reset();  // so that making streams, events and buffers is swept too
        if (variant >= 2) product.place(ExactProduct::kC, gpu, FakeDevice::Kind::pinned);
        product.restore();
        gpu.counts.operations = gpu.counts.failures = 0;
        gpu.controls = {.eager_streams = static_cast<unsigned>(failing % 8),
                        .fail_at = failing,
                        .sticky = sticky};
        REQUIRE(product.call() == FASTGEMM_SUCCESS);
        failed = gpu.counts.failures != 0;
        REQUIRE(product.is_right());
        REQUIRE(ran_on_host() == failed);
        REQUIRE(gpu.idle());
        REQUIRE(gpu.counts.entered == 0);
        REQUIRE(gpu.counts.misuses == 0);
        REQUIRE(gpu.counts.device_bytes - gpu.scratch.kept_bytes <= 48 * 1024);
        REQUIRE(gpu.counts.pinned_bytes <= 24 * 1024);
      }
      CHECK(failing > 30);
    }
  }
}

TEST_CASE_FIXTURE(HealthyGpu, "whichever host allocation fails, C is right and nothing leaks") {
  for (const Recipe& recipe : kRecipes) {
    for (const std::int64_t failures : {1, 1000000}) {
      CAPTURE(&recipe - kRecipes);
      CAPTURE(failures);
      ExactProduct product(recipe);
      REQUIRE(product.call(FASTGEMM_DEVICE_CPU) == FASTGEMM_SUCCESS);  // makes what is kept
      REQUIRE(product.call() == FASTGEMM_SUCCESS);
      std::int64_t failing = 0;
      for (bool failed = true; failed; failing += kSweepStep) {
        product.restore();
        const std::int64_t live = heap.live;
        heap.fail_from = heap.requests + failing;
        heap.fail_until = heap.fail_from + failures;
        const fastgemm_status status = product.call();
        failed = heap.requests > heap.fail_from;
        heap.fail_until = -1;
        const std::int64_t leaked = heap.live - live;
        CAPTURE(failing);
        REQUIRE(status == FASTGEMM_SUCCESS);
        REQUIRE(product.is_right());
        REQUIRE(leaked == 0);
        REQUIRE(gpu.idle());
      }
      CHECK(failing > 5);
    }
  }
}

TEST_CASE_FIXTURE(HealthyGpu, "the caps on memory hold for all threads together") {
  gpu.reset();
  gpu.counts.peak_device_bytes = 0;
  const Calls calls = call_from_64_threads(0, [](int thread) {
    const ExactProduct product({60 + thread, 70, 20});
    return product.call() == FASTGEMM_SUCCESS && product.is_right() && !ran_on_host();
  });
  CHECK(calls.wrong == 0);
  CHECK(gpu.counts.peak_device_bytes - gpu.scratch.kept_bytes <= 48 * 1024);
  CHECK(gpu.counts.pinned_bytes <= 24 * 1024);
}

TEST_CASE_FIXTURE(HealthyGpu, "a call that needs a broken GPU fails with one clear message") {
  ExactProduct product({.m = 8, .n = 8, .k = 8, .gap = 0});
  product.place(ExactProduct::kA, gpu, FakeDevice::Kind::device);
  SUBCASE("with C in host memory") {}
  SUBCASE("with everything on the GPU") {
    product.place(ExactProduct::kB, gpu, FakeDevice::Kind::device);
    product.place(ExactProduct::kC, gpu, FakeDevice::Kind::device);
  }
  gpu.controls = {.fail_at = 0, .sticky = true};
  CHECK(product.call() == FASTGEMM_DEVICE_ERROR);

  const Problem& p = product.problem();
  const std::string printed = capture_stderr([&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 8, 8, 8, 1,
                static_cast<const float*>(p.a.data), 8, static_cast<const float*>(p.b.data), 8, 2,
                static_cast<float*>(p.c.data), 8);
  });
  CHECK(printed == "fastgemm: cblas_sgemm: the fake device failed on demand\n");
  CHECK(fastgemm_last_status() == FASTGEMM_DEVICE_ERROR);
  CHECK(product.is_untouched());
}

TEST_CASE_FIXTURE(HealthyGpu, "during a capture, only a call on device memory is taken") {
  ExactProduct product({8, 8, 8});
  gpu.controls.capturing = true;
  product.place(ExactProduct::kA, gpu, FakeDevice::Kind::device);
  product.place(ExactProduct::kB, gpu, FakeDevice::Kind::device);
  CHECK(product.call() == FASTGEMM_NOT_SUPPORTED);
  CHECK(gpu.idle());

  product.place(ExactProduct::kC, gpu, FakeDevice::Kind::device);
  CHECK(product.call() == FASTGEMM_SUCCESS);
  CHECK(product.is_untouched());  // it is only queued
  gpu.synchronize(nullptr);
  CHECK(product.is_right());
}

TEST_CASE_FIXTURE(HealthyGpu, "with no GPU, host calls run on the CPU and info says why") {
  const ExactProduct product({30, 30, 30});
  no_gpu = true;
  const fastgemm_status status = product.call();
  const std::string info = fastgemm_info();
  no_gpu = false;
  CHECK(status == FASTGEMM_SUCCESS);
  CHECK(product.is_right());
  CHECK(ran_on_host());
  CHECK(info.find("no NVIDIA driver is installed") != std::string::npos);
}

}  // namespace
}  // namespace fastgemm::testing
