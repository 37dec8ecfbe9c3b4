#include "scratch/idle_thread.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "core/scopes.h"

namespace fastgemm {
namespace {

constexpr std::chrono::milliseconds kInterval{100};

std::atomic<bool> is_exiting{false};
std::atomic<int> running_chores{0};
std::atomic<pid_t> process_with_threads{0};  // the child of a fork has none

// The driver must not be called while it shuts down. Its exit handlers are older than this one, and
// so run later.
void finish_chores() {
  is_exiting = true;
  while (running_chores != 0 && process_with_threads == getpid()) std::this_thread::yield();
}

}  // namespace

IdleThread::~IdleThread() {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  changed_.notify_one();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void IdleThread::wake() noexcept {
  const std::lock_guard lock(mutex_);
  if (!is_wanted_) changed_.notify_one();
  is_wanted_ = true;
  if (thread_.joinable() || is_ending_) return;
  try {
    if (process_with_threads.exchange(getpid()) == 0) static_cast<void>(std::atexit(finish_chores));
    const SignalBlock signals;
    thread_ = std::thread([this] { work(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the header
  }
}

void IdleThread::work() {
  pthread_setname_np(pthread_self(), "fastgemm-idle");
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_wanted_ || is_ending_; });
    if (changed_.wait_for(lock, kInterval, [&] { return is_ending_; })) return;
    is_wanted_ = false;
    lock.unlock();
    ++running_chores;
    const bool is_left = !is_exiting && chore_();
    --running_chores;
    lock.lock();
    is_wanted_ = is_wanted_ || is_left;
  }
}

}  // namespace fastgemm
