#include "core/fork.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "core/stopwatch.h"

namespace fastgemm {
namespace {

// A reader-writer lock in which forks are the writers. It is three counts in one word.
constexpr std::int64_t kOneSetUp = 1;
constexpr std::int64_t kOneBlasCall = kOneSetUp << 20;
constexpr std::int64_t kOneFork = kOneBlasCall << 20;
alignas(64) std::atomic<std::int64_t> state{0};

struct ThisThread {
  int delays;
  std::int64_t share;  // what its outermost delay added to `state`
  bool is_forking;
};
constinit thread_local ThisThread own{};

alignas(64) std::atomic<int> depth{0};
std::atomic<int (*)()> stop_library_threads{nullptr};

void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

// The handlers may be registered more than once, and only the first to run acts.
void before_fork() {
  if (std::exchange(own.is_forking, true)) return;
  // A thread that forks from a constructor holds the loader's lock, so waiting cannot help it.
  constexpr double kLongestWaitSeconds = 5;
  const Stopwatch waited;
  // Its own delay does not count: the driver's start may run a helper program.
  const auto must_wait = [&](std::int64_t seen, std::int64_t for_counts_below) {
    return (seen - own.share) % for_counts_below != 0 && waited.seconds() < kLongestWaitSeconds;
  };
  // New readers still get in meanwhile: one may be a constructor, which holds the loader's lock.
  for (std::int64_t seen = state;; seen = state) {
    if (must_wait(seen, kOneBlasCall)) {
      pause();
    } else if (state.compare_exchange_weak(seen, seen + kOneFork)) {
      break;
    }
  }
  // Now they do not, since the calls of busy threads would never all be over at once.
  while (must_wait(state, kOneFork)) pause();
  if (const auto stop = stop_library_threads.load()) stop();
}

void in_parent() {
  if (std::exchange(own.is_forking, false)) state -= kOneFork;
}

void in_child() {
  if (!std::exchange(own.is_forking, false)) return;
  state = own.share;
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

ForkDelay::ForkDelay(Work work) {
  if (own.delays++ > 0) return;
  watch_forks();
  const std::int64_t share = work == Work::set_up ? kOneSetUp : kOneBlasCall;
  for (std::int64_t seen = state;; seen = state) {
    // A call from one of the program's fork handlers would wait for itself.
    if (seen >= kOneFork && !own.is_forking) {
      pause();
    } else if (state.compare_exchange_weak(seen, seen + share)) {
      break;
    }
  }
  own.share = share;
}

ForkDelay::~ForkDelay() {
  if (--own.delays == 0) state -= std::exchange(own.share, 0);
}

void stop_threads_at_forks(int (*stop_threads)()) {
  // The handler that was registered last is the first to run before a fork.
  if (stop_library_threads.exchange(stop_threads) != stop_threads)
    pthread_atfork(before_fork, in_parent, in_child);
}

}  // namespace fastgemm
