// This program's operator new, which counts and fails on demand.
#pragma once

#include <atomic>
#include <cstdint>

namespace fastgemm::testing {

struct Heap {
  std::atomic<std::int64_t> requests{0};
  std::atomic<std::int64_t> live{0};
  std::atomic<std::int64_t> fail_from{-1};  // requests numbered from here up to `fail_until` fail
  std::atomic<std::int64_t> fail_until{-1};
};
extern Heap heap;

// While one exists, this thread's allocations are neither counted nor failed.
class UnwatchedHeap {
 public:
  UnwatchedHeap();
  UnwatchedHeap(const UnwatchedHeap&) = delete;
  UnwatchedHeap& operator=(const UnwatchedHeap&) = delete;
  ~UnwatchedHeap();
};

}  // namespace fastgemm::testing
