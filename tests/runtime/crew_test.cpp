// The copying threads, and the waits between them.
#include "runtime/staging/crew.h"

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "runtime/staging/spin.h"

namespace fastgemm::testing {
namespace {

constexpr int kSeats = 4;

// Holds every seat until all are taken, so that no helper is left out for being late.
void run_with_all(Crew& crew, const std::function<void(int)>& work) {
  std::atomic<int> arrived = 0;
  crew.run(kSeats, [&](int seat) {
    ++arrived;
    spin_until([&] { return arrived == kSeats; });
    work(seat);
  });
}

TEST_CASE("a crew returns only when every helper has finished, and a spin lock loses no update") {
  constexpr int kRuns = 5;
  constexpr int kUpdates = 20000;
  Crew crew(kSeats);
  SpinLock lock;
  int updates = 0;
  for (int run = 1; run <= kRuns; ++run) {
    run_with_all(crew, [&](int /*seat*/) {
      for (int i = 0; i < kUpdates; ++i) {
        const std::lock_guard held(lock);
        ++updates;
      }
    });
    CHECK(updates == run * kSeats * kUpdates);
  }
}

TEST_CASE("helpers are as nice as their caller") {
  constexpr int kNicest = 19;
  std::array<int, kSeats> niceness{};
  // On Linux each thread has its own.
  std::thread([&] {
    setpriority(PRIO_PROCESS, 0, kNicest);
    Crew crew(kSeats);
    run_with_all(crew, [&](int seat) { niceness.at(seat) = getpriority(PRIO_PROCESS, 0); });
  }).join();
  CHECK(std::ranges::count(niceness, kNicest) == kSeats);
}

}  // namespace
}  // namespace fastgemm::testing
