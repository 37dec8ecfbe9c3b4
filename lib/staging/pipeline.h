// Runs a problem on the card when some of its matrices are in host memory. Threads pack chunks into
// pinned buffers while earlier ones travel, multiply and return.
#pragma once

#include <algorithm>

#include "staging/transfer_queue.h"

namespace fastgemm {

class StagedGemm {
 public:
  StagedGemm(const Problem& problem, OnHost on_host) : problem_(problem), on_host_(on_host) {}

  // Waits for the result and returns the first step's plan. Even if it throws, nothing is in
  // flight.
  Plan run(StagingBuffers& buffers, const PlanRequest& request);

  // These two are for after a failure, with C in host memory.
  bool has_changed_c() const {
    return std::ranges::any_of(queue_.transfers, [](const Transfer& transfer) {
      return !transfer.upload && transfer.done && transfer.route != Route::none;
    });
  }

  // Calls `body(first, size)` for each part of C that has not received its result. Those parts
  // still hold what beta needs.
  template <class Body>
  void for_each_unfinished(const Body& body) const {
    for (const Transfer& transfer : queue_.transfers) {
      if (transfer.upload || transfer.done || transfer.route == Route::none) continue;
      const Extent& block = schedule_.steps[transfer.step].first;
      const Extent& chunk = transfer.chunk.first;
      body(Extent{block.batch + chunk.batch, block.m + chunk.m, block.n + chunk.n},
           transfer.chunk.size);
    }
  }

 private:
  const Problem& problem_;
  OnHost on_host_;
  Schedule schedule_;
  TransferQueue queue_;
};

}  // namespace fastgemm
