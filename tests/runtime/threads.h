// Many threads calling at once.
#pragma once

#include <atomic>
#include <cstdlib>
#include <latch>
#include <thread>
#include <vector>

#include "core/stopwatch.h"

namespace fastgemm::testing {

// FASTGEMM_TEST_SECONDS makes a test go on for longer.
inline double seconds_wanted(double by_default) {
  const char* const wanted = std::getenv("FASTGEMM_TEST_SECONDS");
  return wanted != nullptr ? std::strtod(wanted, nullptr) : by_default;
}

struct Calls {
  int made;
  int wrong;
};

// They start together, and each calls `is_right(its number)` at least once.
template <class Body>
Calls call_from_64_threads(double seconds, const Body& is_right) {
  constexpr int kThreads = 64;
  const Stopwatch stopwatch;
  std::latch start(kThreads);
  std::atomic<int> made{0};
  std::atomic<int> wrong{0};
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      do {
        wrong += is_right(i) ? 0 : 1;
        ++made;
      } while (stopwatch.seconds() < seconds);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return {made, wrong};
}

}  // namespace fastgemm::testing
