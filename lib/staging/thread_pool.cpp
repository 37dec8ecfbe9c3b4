#include "staging/thread_pool.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/cores.h"
#include "core/scopes.h"
#include "staging/spin.h"

namespace fastgemm {
namespace {

// From Linux 6.12 on, a waking thread with a shorter time slice gets the core at once, though no
// larger share of it. Older kernels ignore the wish, and older C libraries do not declare the call.
void ask_for_short_time_slices() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice_nanoseconds, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER) {
    return;
  }
  attributes.slice_nanoseconds = 300'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

ThreadPool::ThreadPool(int most_threads) : workers_(static_cast<std::size_t>(most_threads)) {
  const cpu_set_t allowed = process_cores();
  const auto count = static_cast<std::size_t>(CPU_COUNT(&allowed));
  if (count < workers_.size()) {  // they have to share anyway
    for (Worker& worker : workers_) worker.cores = allowed;
    return;
  }
  std::size_t dealt = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    Worker& worker = workers_[dealt++ * workers_.size() / count];
    CPU_SET(core, &worker.cores);
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  for (Worker& worker : workers_) {
    worker.called.notify_one();
    if (worker.thread.joinable()) worker.thread.join();
  }
}

void ThreadPool::start(Worker& worker) noexcept {
  const SignalBlock signals;
  try {
    worker.thread = std::thread([this, &worker] { work_until_stopped(worker); });
    pthread_setname_np(worker.thread.native_handle(), "fastgemm-copy");
    if (CPU_COUNT(&worker.cores) != 0) {
      pthread_setaffinity_np(worker.thread.native_handle(), sizeof worker.cores, &worker.cores);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
}

void ThreadPool::run(int threads, const std::function<void(int)>& work) noexcept {
  const int core = sched_getcpu();
  const auto displaced = std::ranges::find_if(
      workers_, [&](const Worker& worker) { return CPU_ISSET(core, &worker.cores); });
  const auto worker_for = [&](int index) -> Worker& {
    return workers_[static_cast<std::size_t>(displaced - workers_.begin() + index) %
                    workers_.size()];
  };
  std::unique_lock lock(mutex_);
  work_ = &work;
  for (int index = 1; index < threads; ++index) worker_for(index).index = index;
  lock.unlock();
  for (int index = 1; index < threads; ++index) {
    Worker& worker = worker_for(index);
    if (!worker.thread.joinable()) start(worker);
    worker.called.notify_one();
  }
  work(0);
  spin_until([&] { return lock.try_lock(); });
  for (Worker& worker : workers_) worker.index = 0;
  lock.unlock();
  spin_until([&] { return busy_ == 0; });
}

void ThreadPool::work_until_stopped(Worker& worker) {
  ask_for_short_time_slices();
  std::unique_lock lock(mutex_);
  while (true) {
    worker.called.wait(lock, [&] { return stopping_ || worker.index != 0; });
    if (stopping_) return;
    const int index = std::exchange(worker.index, 0);
    ++busy_;
    lock.unlock();
    (*work_)(index);
    --busy_;
    lock.lock();
  }
}

}  // namespace fastgemm
