// Runs a job on the card when some of its matrices are in host memory. Threads pack chunks into
// pinned buffers while earlier ones travel, multiply and return.
#pragma once

#include "runtime/staging/itinerary.h"

namespace fastgemm {

class StagedJob {
 public:
  StagedJob(const Job& job, OnHost on_host) : job_(job), on_host_(on_host) {}

  // Waits for the result and returns the kernel's name. Even if it throws, nothing is in flight.
  const char* run(Station& station, const PlanRequest& request);

  // After a failure, with C in host memory: calls `body(first, size)` for each part of C that has
  // not received its result. Those parts still hold what beta needs.
  template <class Body>
  void for_each_unfinished(const Body& body) const {
    bool any_finished = false;
    for (const Task& task : itinerary_.tasks) any_finished |= !task.upload && task.done;
    if (!any_finished) return body(Extent{}, job_.size());
    for (const Task& task : itinerary_.tasks) {
      if (task.upload || task.done) continue;
      const Extent& block = schedule_.steps[task.step].first;
      const Extent& chunk = task.chunk.first;
      body(Extent{block.batch + chunk.batch, block.m + chunk.m, block.n + chunk.n},
           task.chunk.size);
    }
  }

 private:
  const Job& job_;
  OnHost on_host_;
  Schedule schedule_;
  Itinerary itinerary_;
};

}  // namespace fastgemm
