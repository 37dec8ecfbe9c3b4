// Runs a CUDA grid on the CPU, one cluster at a time, with a fiber for each thread.
//
// Each warp runs as far as it can before the next one starts, so a missing barrier shows as a wrong
// result. Shared memory starts out as NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "kernels/launch.h"

namespace fastgemm::emulation {

struct Index {
  unsigned x;
};

struct PendingCopy {
  void* to;
  const void* from;
  int bytes;
  int width;  // what the bytes leave of it becomes zero
};

struct Thread {
  Index thread{};
  Index block{};
  int rank = 0;                                     // of its block in the cluster
  std::deque<std::vector<PendingCopy>> copies{{}};  // the last group is still open
};

Thread& current_thread();
const Grid& current_grid();
std::byte* shared_memory_of(int rank);

enum class Scope : std::uint8_t { warp, block, cluster };
void synchronize(Scope scope);

// A block's named barriers. `wait_at` returns whether any thread voted true.
void arrive_at(int barrier, int threads);
bool wait_at(int barrier, int threads, bool vote);

// What each lane brings to a warp-wide instruction.
struct Offer {
  std::uint32_t words[6];
  const void* pointer;
};

// Waits for the whole warp, and returns its 32 offers.
const Offer* exchange(const Offer& mine);

// Throws if the threads deadlock or write past their shared memory.
void run_grid(const Grid& grid, const std::function<void()>& kernel);

}  // namespace fastgemm::emulation
