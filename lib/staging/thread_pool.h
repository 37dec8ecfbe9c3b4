// Threads that work_until_stopped one caller at a time, and sleep between calls.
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

class ThreadPool {
 public:
  explicit ThreadPool(int most_threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls `work(0)` on this thread and `work(1)`, `work(2)`... on workers, with `threads` calls at
  // most. Workers that wake late or cannot start are left out, so `work(0)` must be able to finish
  // everything alone. `work` must not throw.
  void run(int threads, const std::function<void(int)>& work) noexcept;

 private:
  struct Worker {
    cpu_set_t cores{};
    std::thread thread;
    std::condition_variable called;
    int index = 0;  // 0 while it has no work
  };

  void start(Worker& worker) noexcept;
  void work_until_stopped(Worker& worker);

  std::mutex mutex_;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<int> busy_ = 0;
  bool stopping_ = false;
  std::vector<Worker> workers_;  // the one on whose cores the caller runs sits out
};

}  // namespace fastgemm
