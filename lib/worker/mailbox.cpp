#include "worker/mailbox.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace fastgemm::worker {
namespace {

timespec after(timespec start, double seconds) {
  constexpr std::int64_t kSecond = 1'000'000'000;
  const std::int64_t nanoseconds = start.tv_nsec + static_cast<std::int64_t>(seconds * kSecond);
  return {start.tv_sec + nanoseconds / kSecond, nanoseconds % kSecond};
}

}  // namespace

LifeSign::LifeSign() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex_, &attributes);
}

void LifeSign::hold() { pthread_mutex_lock(&mutex_); }

void LifeSign::let_go() {
  is_gone_ = true;
  pthread_mutex_unlock(&mutex_);
}

bool LifeSign::note(int result) {
  if (result == 0 || result == EOWNERDEAD) let_go();
  return is_gone_;
}

bool LifeSign::is_gone() { return is_gone_ || note(pthread_mutex_trylock(&mutex_)); }

bool LifeSign::wait_until_gone(double seconds) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const timespec end = after(now, seconds);
  return is_gone_ || note(pthread_mutex_timedlock(&mutex_, &end));
}

void Counter::set(std::uint32_t value) {
  value_ = value;
  wake();
}

void Counter::wake() {
  if (sleepers_ != 0) syscall(SYS_futex, &value_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Counter::sleep_while(std::uint32_t value, double seconds) {
  const timespec longest = after({}, seconds);
  ++sleepers_;
  syscall(SYS_futex, &value_, FUTEX_WAIT, value, &longest, nullptr, 0);
  --sleepers_;
}

void Mailbox::describe(const GpuProfile& gpu) {
  const DeviceInfo& info = gpu.info;
  info.name.copy(gpu_name.data(), gpu_name.size() - 1);
  gpu_counts = {info.sm, info.multiprocessors, info.shared_bytes, int{info.sm90_features},
                info.largest_cluster};
  gpu_speeds = {info.clock_ghz, info.memory_gb_per_s};
  rates = gpu.rates;
  is_fitted = gpu.is_fitted;
}

GpuProfile Mailbox::profile() const {
  const auto [sm, multiprocessors, shared_bytes, sm90_features, largest_cluster] = gpu_counts;
  GpuProfile gpu = profile_of({gpu_name.data(), sm, multiprocessors, shared_bytes, gpu_speeds[0],
                               gpu_speeds[1], sm90_features != 0, true, largest_cluster},
                              rates);
  gpu.is_fitted = is_fitted;
  return gpu;
}

}  // namespace fastgemm::worker
