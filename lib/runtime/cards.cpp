#include "runtime/cards.h"

#include <unistd.h>

#include <atomic>
#include <map>

#include "core/error.h"

namespace fastgemm {
namespace {

struct GuardedStation {
  explicit GuardedStation(Device& device) : station(device, settings().staging) {}

  std::mutex mutex;
  Station station;
};

GuardedStation& station_of(Device& device) {
  // The child of a fork has the stations, perhaps locked, but not their threads.
  static std::atomic<pid_t> owner{0};
  const pid_t self = getpid();
  pid_t first = 0;
  if (!owner.compare_exchange_strong(first, self) && first != self) {
    throw Error(FASTGEMM_DEVICE_ERROR, "the GPU cannot be used in the child of a fork");
  }
  static std::mutex mutex;
  // Never freed, since calls may come from exit handlers.
  static auto* const stations = new std::map<Device*, GuardedStation>;
  const std::lock_guard lock(mutex);
  return stations->try_emplace(&device, device).first->second;
}

}  // namespace

int choose_card(const Settings& settings) {
  if (settings.gpu) {
    if (*settings.gpu < count_devices()) return *settings.gpu;
    static std::atomic_flag told;
    if (!told.test_and_set()) {
      print_message("ignoring FASTGEMM_GPU=" + std::to_string(*settings.gpu) +
                    "; use a number from 0 to " + std::to_string(count_devices() - 1));
    }
  }
  return settings.local_rank ? *settings.local_rank % count_devices() : kCurrentDevice;
}

StationLease::StationLease(Device& device) {
  GuardedStation& guarded = station_of(device);
  station_ = &guarded.station;
  lock_ = std::unique_lock(guarded.mutex);
}

}  // namespace fastgemm
