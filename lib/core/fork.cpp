#include "core/fork.h"

#include <pthread.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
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
std::atomic<bool> load_is_expected{false};
std::atomic<bool> had_other_threads{false};  // at that time

// Either side may hold a lock that the other needs, such as the loader's in a constructor.
constexpr double kLongestWaitSeconds = 5;

void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

void before_fork() {
  if (std::exchange(own.is_forking, true)) return;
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
  const auto stop = stop_library_threads.load();
  if (stop == nullptr) return;
  // A call would never end once its threads are stopped, so these get all the time that they need.
  while ((state - own.share) % kOneFork >= kOneBlasCall) pause();
  stop();
}

void let_delays_in() {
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
  if (!watching && !watching.exchange(true)) pthread_atfork(before_fork, let_delays_in, in_child);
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
  std::optional<Stopwatch> waited;
  for (std::int64_t seen = state;; seen = state) {
    // A call from one of the program's fork handlers would wait for itself.
    if (seen >= kOneFork && !own.is_forking &&
        (!waited || waited->seconds() < kLongestWaitSeconds)) {
      // While other calls are in progress, the fork is waiting for them and not for this thread.
      if (!waited || seen % kOneFork >= kOneBlasCall) waited.emplace();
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

// Before a fork, handlers run from the last that was registered to the first.
void expect_library_load() {
  watch_forks();
  if (load_is_expected.exchange(true)) return;
  struct stat tasks {};
  constexpr nlink_t kLinksWithOneThread = 3;
  had_other_threads = stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink != kLinksWithOneThread;
  pthread_atfork(let_delays_in, nullptr, nullptr);
}

void stop_threads_at_forks(int (*stop_threads)()) {
  if (!load_is_expected) return;
  if (stop_library_threads.exchange(stop_threads) != stop_threads)
    pthread_atfork(before_fork, let_delays_in, in_child);
  // A fork that began during the load runs the library's handler before any of ours, and nothing
  // shows that it is doing so. So it gets time to finish.
  static std::atomic<bool> has_waited{false};
  if (had_other_threads && !has_waited) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  has_waited = true;
}

}  // namespace fastgemm
