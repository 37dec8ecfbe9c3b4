// Threads that help one caller at a time, and sleep between calls.
//
// Each keeps to its own share of the process's cores. Left to itself, Linux often wakes them all on
// the caller's core, and a call is over before it has spread them out.
#pragma once

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fastgemm {

class Crew {
 public:
  explicit Crew(int most_seats);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Calls `work(0)` on this thread and `work(1)`, `work(2)`... on helpers, with `seats` calls at
  // most. Helpers that wake late or cannot start are left out, so `work(0)` must be able to finish
  // everything alone. `work` must not throw.
  void run(int seats, const std::function<void(int)>& work) noexcept;

 private:
  struct Helper {
    cpu_set_t cores{};
    std::thread thread;
    std::condition_variable called;
    int seat = 0;  // 0 while it has no work
  };

  void hire(Helper& helper) noexcept;
  void help(Helper& helper);

  std::mutex mutex_;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<int> busy_ = 0;
  bool dismissed_ = false;
  std::vector<Helper> helpers_;  // the one on whose cores the caller runs sits out
};

}  // namespace fastgemm
