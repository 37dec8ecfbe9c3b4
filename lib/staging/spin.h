// Waits that keep the core. A threaded BLAS leaves a spinning thread on every core, and whoever
// sleeps or yields beside one stays off the core for a whole time slice, which outlasts most calls.
#pragma once

#include <atomic>
#include <thread>

#include "core/stopwatch.h"

namespace fastgemm {

template <class Condition>
void spin_until(Condition holds) {
  if (holds()) return;
  // After this long, the thread that we wait for may itself be waiting for our core.
  constexpr double kPatienceSeconds = 1e-3;
  const Stopwatch waited;
  while (!holds()) {
#ifdef __x86_64__
    __builtin_ia32_pause();  // leaves the core's other hardware thread its share
#endif

    if (waited.seconds() > kPatienceSeconds) std::this_thread::yield();
  }
}

class SpinLock {
 public:
  void lock() {
    spin_until([&] { return !held_.test() && !held_.test_and_set(); });
  }
  void unlock() { held_.clear(); }

 private:
  std::atomic_flag held_;
};

}  // namespace fastgemm
