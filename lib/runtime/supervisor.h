// Keeps a worker for calls on host memory. It starts one in the background, so that no call waits
// for that, and ends it once the calls have stopped for a second, which gives the GPU back.
//
// The worker is a process, so that CUDA never starts in a program that does not use it. In one that
// does, the worker is a thread, and stays. A call can leave either behind when the GPU is busy.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/fork.h"
#include "runtime/settings.h"
#include "staging/buffers.h"
#include "worker/remote_device.h"

namespace fastgemm {

class Supervisor {
 public:
  enum class State : std::uint8_t { absent, starting, ready, recovering, refused };

  // The worker, for one call.
  struct Lease {
    std::unique_lock<std::mutex> lock;
    worker::Mailbox& mailbox;
    worker::RemoteDevice& device;
    StagingBuffers& buffers;
  };

  // While one exists, the worker does not count as resting.
  class Interest {
   public:
    explicit Interest(Supervisor& supervisor) : supervisor_(supervisor) {
      ++supervisor.interested_;
    }
    Interest(const Interest&) = delete;
    Interest& operator=(const Interest&) = delete;
    ~Interest();

   private:
    Supervisor& supervisor_;
  };

  // Does nothing while there is a worker, or soon after one has failed. It will get ready for
  // calls like the `expected` ones, whose matrices it never touches. One that `stays` gives back
  // only its matrices' memory when it rests.
  void start(std::span<const Problem> expected, bool stays) noexcept;

  // For FASTGEMM_WARM: a worker that stays, and expects large products of the usual types.
  void warm_up() noexcept;

  // Waits for other threads' calls. Nothing, unless the worker is ready.
  std::optional<Lease> lease();
  std::string why_not_ready();
  void wait_while_unsettled(double seconds);

  State state() const { return state_; }
  const GpuProfile* gpu() const { return state_ == State::ready ? gpu_.load() : nullptr; }

  // The driver cannot be shut down while a thread is in it, so the process's exit calls this.
  void stop();

  const int made_at_fork_depth = fork_depth();  // a child has none of its threads

 private:
  using Clock = std::chrono::steady_clock;
  struct Session;

  void supervise(const worker::Orders& orders, const std::vector<Problem>& expected,
                 bool is_in_program);
  void watch(Session& session, bool is_in_program);
  void set_state(State state);

  std::atomic<State> state_ = State::absent;
  std::atomic<const GpuProfile*> gpu_ = nullptr;  // never freed, since plans point to it
  std::atomic<bool> stays_ = false;
  std::atomic<bool> is_exiting_ = false;
  std::atomic<int> interested_ = 0;
  std::atomic<Clock::time_point> last_wanted_{};
  std::atomic<Clock::time_point> next_start_{};
  Clock::duration pause_after_failure_{};
  std::array<void*, 2> kept_at_exit_{};  // so that a leak checker still finds them

  std::mutex call_mutex_;  // for these two
  Session* session_ = nullptr;
  bool was_used_ = false;

  std::mutex state_mutex_;
  std::condition_variable state_changed_;
  std::array<char, 256> failure_{};  // of the last worker, until another is ready
};

worker::Orders orders_from(const Settings& settings);

}  // namespace fastgemm
