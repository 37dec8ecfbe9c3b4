// Threads that help one caller at a time, and sleep between calls.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fastgemm {

class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Calls `work(0)` on this thread and `work(1)`, `work(2)`... on helpers, with `seats` calls at
  // most. Helpers that wake late or cannot start are left out, so `work(0)` must be able to finish
  // everything alone. `work` must not throw.
  void run(int seats, const std::function<void(int)>& work) noexcept;

 private:
  void hire(int helpers) noexcept;
  void help();

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable finished_;
  const std::function<void(int)>* work_ = nullptr;
  int seats_ = 0;
  int seats_taken_ = 0;
  int busy_ = 0;
  bool dismissed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace fastgemm
