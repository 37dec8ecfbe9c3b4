// The copying threads, and the waits between them.
#include "staging/thread_pool.h"

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "staging/spin.h"

namespace fastgemm::testing {
namespace {

constexpr int kThreads = 4;

// Holds every index until all are taken, so that no worker is left out for being late.
void run_with_all(ThreadPool& pool, const std::function<void(int)>& work) {
  std::atomic<int> arrived = 0;
  pool.run(kThreads, [&](int index) {
    ++arrived;
    spin_until([&] { return arrived == kThreads; });
    work(index);
  });
}

TEST_CASE("a pool returns only when every worker has finished, and a spin lock loses no update") {
  constexpr int kRuns = 5;
  constexpr int kUpdates = 20000;
  ThreadPool pool(kThreads);
  SpinLock lock;
  int updates = 0;
  for (int run = 1; run <= kRuns; ++run) {
    run_with_all(pool, [&](int /*index*/) {
      for (int i = 0; i < kUpdates; ++i) {
        const std::lock_guard held(lock);
        ++updates;
      }
    });
    CHECK(updates == run * kThreads * kUpdates);
  }
}

TEST_CASE("workers are as nice as their caller") {
  constexpr int kNicest = 19;
  std::array<int, kThreads> niceness{};
  // On Linux each thread has its own.
  std::thread([&] {
    setpriority(PRIO_PROCESS, 0, kNicest);
    ThreadPool pool(kThreads);
    run_with_all(pool, [&](int index) { niceness.at(index) = getpriority(PRIO_PROCESS, 0); });
  }).join();
  CHECK(std::ranges::count(niceness, kNicest) == kThreads);
}

}  // namespace
}  // namespace fastgemm::testing
