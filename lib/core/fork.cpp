#include "core/fork.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "core/stopwatch.h"

namespace fastgemm {
namespace {

// A reader-writer lock in which forks are the writers. A waiting fork does not hold up new readers:
// one of them may be a library's constructor, whose thread holds the loader's lock.
constexpr int kOneFork = 1 << 20;
std::atomic<int> state{0};  // threads with a ForkDelay, plus kOneFork for each fork under way
thread_local int own_delays = 0;
std::atomic<int> depth{0};

void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

void before_fork() {
  // A thread that forks from a constructor holds the loader's lock, so waiting cannot help it.
  constexpr double kLongestWaitSeconds = 5;
  const int own = own_delays > 0 ? 1 : 0;  // the driver's start may run a helper program
  const Stopwatch waited;
  for (int seen = state; waited.seconds() < kLongestWaitSeconds; seen = state) {
    if (seen % kOneFork != own) {
      pause();
    } else if (state.compare_exchange_weak(seen, seen + kOneFork)) {
      return;
    }
  }
  state += kOneFork;
}

void in_parent() { state -= kOneFork; }

void in_child() {
  state = own_delays > 0 ? 1 : 0;
  ++depth;
}

// Another library's constructor may call BLAS before this one has run.
[[gnu::constructor]] void watch_forks() {
  static std::atomic<bool> watching{false};
  if (!watching && !watching.exchange(true)) pthread_atfork(before_fork, in_parent, in_child);
}

}  // namespace

int fork_depth() {
  watch_forks();
  return depth.load(std::memory_order_relaxed);
}

ForkDelay::ForkDelay() {
  if (own_delays++ > 0) return;
  watch_forks();
  for (int seen = state;; seen = state) {
    if (seen >= kOneFork) {
      pause();
    } else if (state.compare_exchange_weak(seen, seen + 1)) {
      return;
    }
  }
}

ForkDelay::~ForkDelay() {
  if (--own_delays == 0) --state;
}

}  // namespace fastgemm
