// A schedule as one list of tasks for threads to take in order:
//
//   upload 0, upload 1, download 0, upload 2, download 1, ...
//
// So the card multiplies step s while step s - 1 returns and step s + 1 arrives. A task only ever
// waits for earlier ones, so any number of threads, even one, gets through the list.
#pragma once

#include <vector>

#include "runtime/staging/panel.h"
#include "runtime/staging/schedule.h"
#include "runtime/staging/station.h"

namespace fastgemm {

enum class Route : std::uint8_t {
  none,      // nothing moves; the task only holds its step's place in the order
  buffered,  // through a lane's pinned buffer
  direct,
};

struct Task {
  bool upload;
  Route route;
  std::size_t step;
  std::size_t panel;
  Chunk chunk;
  bool done = false;
};

struct Itinerary {
  std::vector<Panel> panels;
  std::vector<Task> tasks;
  int lanes = 1;  // that the buffered tasks can keep busy
};

Itinerary make_itinerary(const Job& job, OnHost on_host, const Schedule& schedule,
                         const Station& station);

}  // namespace fastgemm
