// A worker that is a thread, as in a program that uses the GPU itself. These run in a process of
// their own, since that thread stays.
#include <doctest/doctest.h>

#include <climits>
#include <cstring>
#include <thread>

#include "runtime/exact_product.h"
#include "runtime/fake_device.h"
#include "runtime/runtime.h"

namespace fastgemm::testing {
namespace {

using namespace std::chrono_literals;

struct SlowCpu {
  // Returns whether it ran on the GPU. The CPU is made to seem slow, and the GPU fast.
  bool call() {
    OffloadPolicy& policy = runtime().offload_policy();
    const std::uint64_t cpu_kind =
        reinterpret_cast<std::uintptr_t>(&native_caller_blas()) + (std::uint64_t{INT_MAX} << 48);
    OffloadPolicy::Record& record = *policy.choose(product.problem(), cpu_kind, 1, nullptr).record;
    record.cpu_samples = 3;
    record.cpu_seconds_per_flop = cpu_seconds / (2.0 * 64 * 64 * 2100);
    record.gpu_over_model = 1;
    product.restore();
    CHECK(product.call(FASTGEMM_DEVICE_AUTO) == FASTGEMM_SUCCESS);
    CHECK(product.is_right());
    return std::strcmp(fastgemm_last_kernel(), "host") != 0;
  }

  static void release(std::atomic<bool>& flag) {
    flag = false;
    flag.notify_all();
  }

  static bool becomes_ready() {
    const Stopwatch waited;
    while (waited.seconds() < 60) {
      if (runtime().supervisor().lease()) return true;
      std::this_thread::sleep_for(5ms);
    }
    return false;
  }

  ExactProduct product{
      {.m = 64, .n = 64, .k = 2100, .input = Element::f64, .output = Element::f64}};
  double cpu_seconds = 100;
};

TEST_SUITE("supervisor") {
  TEST_CASE_FIXTURE(SlowCpu,
                    "a call does not wait for a GPU that is starting, and later ones use it") {
    gpu_is_slow_to_start = true;
    CHECK_FALSE(call());
    release(gpu_is_slow_to_start);
    REQUIRE(becomes_ready());
    CHECK(call());
  }

  TEST_CASE_FIXTURE(SlowCpu, "a call leaves a busy GPU behind, and later ones return to it") {
    cpu_seconds = 0.2;
    gpu_is_busy = true;
    CHECK_FALSE(call());
    CHECK_FALSE(call());
    release(gpu_is_busy);
    REQUIRE(becomes_ready());
    cpu_seconds = 100;
    CHECK(call());
  }

  TEST_CASE_FIXTURE(SlowCpu, "the GPU's memory goes back after a second of rest") {
    REQUIRE(call());
    CHECK(the_gpu().free_bytes() < the_gpu().controls.capacity);
    const Stopwatch waited;
    while (the_gpu().free_bytes() < the_gpu().controls.capacity && waited.seconds() < 20)
      std::this_thread::sleep_for(20ms);
    CHECK(waited.seconds() > 0.5);
    CHECK(the_gpu().free_bytes() == the_gpu().controls.capacity);
    CHECK(call());
    CHECK(the_gpu().counts.misuses == 0);
  }
}

}  // namespace
}  // namespace fastgemm::testing
