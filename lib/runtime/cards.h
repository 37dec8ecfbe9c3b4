// Which card serves calls on host memory, and each card's one station.
#pragma once

#include <mutex>

#include "runtime/staging/station.h"

namespace fastgemm {

// FASTGEMM_GPU; failing that, by the process's rank on its machine; failing that, the thread's
// current card. Starts the driver.
int choose_card(const Settings& settings);

// Waits until the card's station is free, and holds it.
class StationLease {
 public:
  explicit StationLease(Device& device);

  Station& station() const { return *station_; }

 private:
  Station* station_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace fastgemm
