// A thread that repeats a chore, ten times a second, for as long as there is something left of it.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace fastgemm {

class IdleThread {
 public:
  // `chore` returns whether it is to be repeated. It is never called once the process is exiting.
  explicit IdleThread(std::function<bool()> chore) : chore_(std::move(chore)) {}
  IdleThread(const IdleThread&) = delete;
  IdleThread& operator=(const IdleThread&) = delete;
  ~IdleThread();

  // Starts the thread if need be. If the system refuses, the next call tries again.
  void wake() noexcept;

 private:
  void work();

  std::function<bool()> chore_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  bool is_wanted_ = false;
  bool is_ending_ = false;
};

}  // namespace fastgemm
