// The policy on made-up machines, with made-up times.
#include "runtime/offload_policy.h"

#include <doctest/doctest.h>

#include <utility>

namespace fastgemm::testing {
namespace {

struct Sides {
  std::int64_t m, n, k;
};

struct Machine {
  // Makes `calls` calls that would take these times, and returns how many went to the GPU.
  int call(Sides sides, double cpu_seconds, double gpu_seconds, int calls = 1, int callers = 1) {
    const Problem problem{
        .m = sides.m, .n = sides.n, .k = sides.k, .a = {.type = type}, .c = {.type = type}};
    int on_gpu = 0;
    for (int i = 0; i < calls; ++i) {
      OffloadPolicy::Choice choice = policy.choose(problem, 0, callers, started ? &gpu : nullptr);
      if (!started) started = std::exchange(choice.gpu, false);  // the CPU works while it starts
      const double taken = choice.gpu ? gpu_seconds * callers : cpu_seconds;
      policy.learn(choice, taken);
      seconds += taken;
      on_gpu += choice.gpu;
    }
    return on_gpu;
  }

  OffloadPolicy policy{16, 16};
  GpuProfile gpu = profile_of({"", 90, 132, 227 << 10, 1.98, 3350, true});
  Element type = Element::f32;
  bool started = false;
  double seconds = 0;
};

constexpr Sides cube(std::int64_t side) { return {side, side, side}; }

TEST_CASE_FIXTURE(Machine, "the first call that would gain much starts the GPU") {
  SUBCASE("real") { CHECK(call(cube(8192), 1.0, 0.03, 2) == 1); }
  SUBCASE("complex") {
    type = Element::c32;
    CHECK(call(cube(4000), 0.45, 0.012, 2) == 1);
  }
}

TEST_CASE_FIXTURE(Machine, "one middling call does not start the GPU, but a few do") {
  call(cube(2048), 0.016, 0.002);
  CHECK_FALSE(started);
  CHECK(call(cube(2048), 0.016, 0.002, 10) > 5);
}

TEST_CASE_FIXTURE(Machine, "workers that rest before the next call comes start ever more seldom") {
  int starts = 0;
  for (int i = 0; i < 200; ++i) {
    call(cube(3000), 0.05, 0.004);
    if (!std::exchange(started, false)) continue;
    ++starts;
    policy.note_rest(false);
  }
  CHECK(starts > 3);
  CHECK(starts < 20);
}

TEST_CASE_FIXTURE(Machine, "calls that the CPU does as well never start the GPU") {
  CHECK(call(cube(256), 110e-6, 120e-6, 100000) == 0);
  CHECK(call({1, 4096, 4096}, 2e-3, 2e-3, 10000) == 0);
}

TEST_CASE_FIXTURE(Machine, "the speed of this machine's CPU decides") {
  started = true;
  SUBCASE("a slow one loses") { CHECK(call(cube(512), 20e-3, 0.3e-3, 100) == 99); }
  SUBCASE("a fast one wins") { CHECK(call(cube(512), 0.2e-3, 0.3e-3, 100) == 0); }
}

TEST_CASE_FIXTURE(Machine, "a GPU that is slower than its model loses the calls again") {
  started = true;
  CHECK(call(cube(2048), 0.016, 0.040, 2000) > 0);
  CHECK(seconds < 1.05 * 2000 * 0.016);
}

TEST_CASE_FIXTURE(Machine, "a CPU that was slow only for a while wins the calls back") {
  started = true;
  CHECK(call(cube(1024), 3e-3, 1e-3, 50) > 40);
  call(cube(1024), 0.5e-3, 1e-3, 1000);
  CHECK(call(cube(1024), 0.5e-3, 1e-3, 1000) < 20);
}

// As when a threaded BLAS keeps the cores busy, and a copying thread has to wait for a time slice.
TEST_CASE_FIXTURE(Machine, "a GPU that stalls on every other call costs little") {
  started = true;
  constexpr int kCalls = 300;
  for (int i = 0; i < kCalls; ++i) call(cube(1024), 3e-3, i % 2 == 0 ? 0.7e-3 : 8e-3);
  CHECK(seconds < 1.05 * kCalls * 3e-3);
}

TEST_CASE_FIXTURE(Machine, "a GPU that seldom stalls keeps the calls") {
  started = true;
  int on_gpu = 0;
  for (int i = 1; i <= 300; ++i) on_gpu += call(cube(1024), 3e-3, i % 10 == 0 ? 8e-3 : 0.7e-3);
  CHECK(on_gpu > 290);
}

TEST_CASE_FIXTURE(Machine, "short bursts of slow calls on the CPU cost little") {
  started = true;
  double on_cpu_alone = 0;
  for (int i = 0; i < 1000; ++i) {
    const double cpu_seconds = i % 50 < 44 ? 250e-6 : 750e-6;
    call({1024, 1024, 64}, cpu_seconds, 4e-3);
    on_cpu_alone += cpu_seconds;
  }
  CHECK(seconds < 1.05 * on_cpu_alone);
}

TEST_CASE_FIXTURE(Machine, "a side that once seemed far slower still wins the calls back") {
  started = true;
  SUBCASE("the CPU") {
    CHECK(call(cube(256), 1e-3, 150e-6, 50) > 40);
    call(cube(256), 100e-6, 150e-6, 5000);
    CHECK(call(cube(256), 100e-6, 150e-6, 1000) < 30);
  }
  SUBCASE("the GPU") {
    CHECK(call(cube(1024), 3e-3, 15e-3, 2000) < 20);
    call(cube(1024), 3e-3, 0.7e-3, 5000);
    CHECK(call(cube(1024), 3e-3, 0.7e-3, 1000) > 970);
  }
}

TEST_CASE_FIXTURE(Machine, "a GPU gets double products only if its FP64 is fast") {
  started = true;
  type = Element::f64;
  SUBCASE("it is") { CHECK(call(cube(4096), 0.2, 0.02, 10) == 10); }
  SUBCASE("it is not") {
    gpu = profile_of({"", 86, 82, 99 << 10, 1.7, 936}, {128, 256, 2, 2, 0});
    CHECK(call(cube(4096), 0.2, 0.3, 10) == 0);
  }
}

TEST_CASE_FIXTURE(Machine, "a hopeless CPU is not tried") {
  CHECK(call(cube(8192), 1.0, 0.02, 10001) == 10000);
}

TEST_CASE_FIXTURE(Machine, "threads that would queue for the GPU keep their own cores") {
  started = true;
  SUBCASE("sixteen") { CHECK(call(cube(512), 3e-3, 0.3e-3, 100, 16) == 0); }
  SUBCASE("but one does not") { CHECK(call(cube(512), 3e-3, 0.3e-3, 100, 1) > 90); }
}

}  // namespace
}  // namespace fastgemm::testing
