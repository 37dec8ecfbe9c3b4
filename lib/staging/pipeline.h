// Runs a problem on the GPU when some of its matrices are in host memory. Threads pack chunks into
// pinned buffers while earlier ones travel, multiply and return.
#pragma once

#include <algorithm>
#include <atomic>
#include <climits>
#include <span>

#include "staging/transfer_queue.h"

namespace fastgemm {

// Elements of C that have come back as Inf or NaN: the first few that were seen.
struct NonFiniteResults {
  std::array<Extent, 16> at{};
  std::atomic<std::size_t> seen = 0;

  std::span<const Extent> all() const {
    return {at.data(), std::min<std::size_t>(seen, at.size())};
  }
};

class StagedCall {
 public:
  StagedCall(const Problem& problem, OnHost on_host) : problem_(problem), on_host_(on_host) {}

  // Waits for the result and returns the first step's plan. Even if it throws, nothing is in
  // flight to the caller's memory.
  Plan run(StagingBuffers& buffers, const PlanRequest& request, int most_threads = INT_MAX);

  // Takes the GPU's memory for such a call and loads its kernels, but touches no matrix.
  void prepare(StagingBuffers& buffers, PlanRequest request);

  std::span<const Extent> non_finite_results() const { return non_finite_.all(); }

  // These two are for after a failure, with C in host memory.
  bool has_changed_c() const {
    return std::ranges::any_of(queue_.transfers, [](const Transfer& transfer) {
      return !transfer.upload && transfer.done && transfer.route != Route::none;
    });
  }

  // Calls `body(first, size)` for each part of C that has not received its result. Those parts
  // still hold what beta needs, and come in the order in which a routine needs them.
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
  NonFiniteResults non_finite_;
};

}  // namespace fastgemm
