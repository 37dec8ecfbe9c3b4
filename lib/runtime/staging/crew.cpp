#include "runtime/staging/crew.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <utility>

#include "runtime/staging/spin.h"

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

Crew::Crew(int most_seats) : helpers_(static_cast<std::size_t>(most_seats)) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  const auto count = static_cast<std::size_t>(CPU_COUNT(&allowed));
  if (count < helpers_.size()) return;  // they have to share anyway
  std::size_t dealt = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    Helper& helper = helpers_[dealt++ * helpers_.size() / count];
    CPU_SET(core, &helper.cores);
  }
}

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  for (Helper& helper : helpers_) {
    helper.called.notify_one();
    if (helper.thread.joinable()) helper.thread.join();
  }
}

void Crew::hire(Helper& helper) noexcept {
  // The thread inherits this mask, so that the program's signals go to the program's threads.
  // Faults stay open for programs that page their matrices in from a handler.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    helper.thread = std::thread([this, &helper] { help(helper); });
    pthread_setname_np(helper.thread.native_handle(), "fastgemm-copy");
    if (CPU_COUNT(&helper.cores) != 0) {
      pthread_setaffinity_np(helper.thread.native_handle(), sizeof helper.cores, &helper.cores);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Crew::run(int seats, const std::function<void(int)>& work) noexcept {
  const int core = sched_getcpu();
  const auto displaced = std::ranges::find_if(
      helpers_, [&](const Helper& helper) { return CPU_ISSET(core, &helper.cores); });
  const auto helper_for = [&](int seat) -> Helper& {
    return helpers_[static_cast<std::size_t>(displaced - helpers_.begin() + seat) %
                    helpers_.size()];
  };
  std::unique_lock lock(mutex_);
  work_ = &work;
  for (int seat = 1; seat < seats; ++seat) helper_for(seat).seat = seat;
  lock.unlock();
  for (int seat = 1; seat < seats; ++seat) {
    Helper& helper = helper_for(seat);
    if (!helper.thread.joinable()) hire(helper);
    helper.called.notify_one();
  }
  work(0);
  spin_until([&] { return lock.try_lock(); });
  for (Helper& helper : helpers_) helper.seat = 0;
  lock.unlock();
  spin_until([&] { return busy_ == 0; });
}

void Crew::help(Helper& helper) {
  ask_for_short_time_slices();
  std::unique_lock lock(mutex_);
  while (true) {
    helper.called.wait(lock, [&] { return dismissed_ || helper.seat != 0; });
    if (dismissed_) return;
    const int seat = std::exchange(helper.seat, 0);
    ++busy_;
    lock.unlock();
    (*work_)(seat);
    --busy_;
    lock.lock();
  }
}

}  // namespace fastgemm
