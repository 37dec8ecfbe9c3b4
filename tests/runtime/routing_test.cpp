// The router on made-up machines, with made-up times.
#include "runtime/routing.h"

#include <doctest/doctest.h>

namespace fastgemm::testing {
namespace {

struct Sides {
  std::int64_t m, n, k;
};

struct Machine {
  // Makes `calls` calls that would take these times, and returns how many went to the card.
  int call(Sides sides, double cpu_seconds, double gpu_seconds, int calls = 1, int callers = 1) {
    const Job job{{.m = sides.m, .n = sides.n, .k = sides.k, .a = {}, .b = {}, .c = {}}};
    int on_gpu = 0;
    for (int i = 0; i < calls; ++i) {
      const Router::Choice choice = router.choose(job, nullptr, callers, started);
      const double taken = choice.gpu ? gpu_seconds * callers : cpu_seconds;
      router.learn(choice, taken);
      seconds += taken;
      started |= choice.gpu;
      on_gpu += choice.gpu;
    }
    return on_gpu;
  }

  Router router{16, 16};
  bool started = false;
  double seconds = 0;
};

constexpr Sides cube(std::int64_t side) { return {side, side, side}; }

TEST_CASE_FIXTURE(Machine, "one large call repays the card's start by itself") {
  CHECK(call(cube(8192), 1.0, 0.03) == 1);
}

TEST_CASE_FIXTURE(Machine, "a call that about breaks even starts the card for those to come") {
  SUBCASE("at 275 GFLOP") { CHECK(call({4096, 8192, 4096}, 0.27, 0.012) == 1); }
  SUBCASE("but not at half that") { CHECK(call(cube(4096), 0.14, 0.006) == 0); }
}

TEST_CASE_FIXTURE(Machine, "the card starts only once middling calls would have repaid it") {
  CHECK(call(cube(2048), 0.016, 0.002, 20) == 0);
  CHECK(call(cube(2048), 0.016, 0.002, 30) > 10);
}

TEST_CASE_FIXTURE(Machine, "calls that the CPU does as well never start the card") {
  CHECK(call(cube(256), 110e-6, 120e-6, 100000) == 0);
  CHECK(call({1, 4096, 4096}, 2e-3, 2e-3, 10000) == 0);
}

TEST_CASE_FIXTURE(Machine, "the speed of this machine's CPU decides") {
  started = true;
  SUBCASE("a slow one loses") { CHECK(call(cube(512), 20e-3, 0.3e-3, 100) == 99); }
  SUBCASE("a fast one wins") { CHECK(call(cube(512), 0.2e-3, 0.3e-3, 100) == 0); }
}

TEST_CASE_FIXTURE(Machine, "a card that is slower than its model loses the calls again") {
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

TEST_CASE_FIXTURE(Machine, "threads that would queue for the card keep their own cores") {
  started = true;
  SUBCASE("sixteen") { CHECK(call(cube(512), 3e-3, 0.3e-3, 100, 16) == 0); }
  SUBCASE("but one does not") { CHECK(call(cube(512), 3e-3, 0.3e-3, 100, 1) > 90); }
}

}  // namespace
}  // namespace fastgemm::testing
