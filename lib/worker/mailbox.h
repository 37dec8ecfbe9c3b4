// The memory that a program shares with its worker. The program writes commands into a ring, and
// the worker carries them out in order on a Device. The staging buffers follow the mailbox.
//
// Neither side ever sees the other's pointers. The program takes the GPU's memory to start at
// kArena, and streams and events are numbers.
#pragma once

#include <fastgemm/fastgemm.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "core/problem.h"
#include "cuda/device.h"
#include "worker/portable_plan.h"

namespace fastgemm::worker {

inline constexpr std::uintptr_t kArena = std::uintptr_t{1} << 62;  // above any real address

// Held by a thread for as long as it lives. The kernel lets go of it however that thread ends.
class LifeSign {
 public:
  LifeSign();

  void hold();
  void let_go();
  // These two are for after hold(). The second returns false when the time is up.
  bool is_gone();
  bool wait_until_gone(double seconds);

 private:
  bool note(int result);

  pthread_mutex_t mutex_{};
  std::atomic<bool> is_gone_ = false;
};

// A counter that another thread or process can sleep on.
class Counter {
 public:
  std::uint32_t value() const { return value_; }
  bool has_reached(std::uint32_t wanted) const {
    return static_cast<std::int32_t>(value_ - wanted) >= 0;
  }

  void set(std::uint32_t value);
  void wake();
  void sleep_while(std::uint32_t value, double seconds);

 private:
  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

struct Command {
  enum class Kind : std::uint8_t {
    allocate,  // in place of the memory before; the reply is whether there was room
    release,
    free_bytes,
    copy,
    load,
    run,
    store,
    synchronize,
    record,
    wait,
    recover,  // ends a failure, if the GPU still works, and gives its memory back
  };

  Kind kind = Kind::synchronize;
  std::uintptr_t stream = 0;  // both count from 1
  std::uintptr_t event = 0;
  std::size_t number = 0;  // bytes, or which recording of the event this is
  Copy copy{};
  Problem problem{};
  PortablePlan plan{};
  Output other{};  // the workspace, or the sums to store
};

struct Failure {
  fastgemm_status status = FASTGEMM_SUCCESS;
  std::array<char, 200> message{};
};

// What the program wants of a worker.
struct Orders {
  int gpu = kCurrentDevice;
  int local_rank = -1;  // chooses the GPU, if `gpu` names none that there is
};

struct Mailbox {
  static constexpr std::size_t kCommands = 256;
  static constexpr std::size_t kEvents = 1024;
  enum Stage : std::uint8_t { kStarting, kReady, kRefused };

  // The library's file may have been replaced since the program loaded it.
  std::array<char, 16> version{FASTGEMM_VERSION};
  std::size_t size = sizeof(Mailbox);
  Orders orders;
  int program_id = 0;
  std::uintptr_t buffers_in_program = 0;
  std::size_t buffer_bytes = 0;
  LifeSign program;
  std::atomic<bool> may_spin = false;

  // Set by the worker as it starts.
  LifeSign worker;
  std::atomic<bool> has_begun = false;
  Counter stage;
  int gpus = 0;
  int ordinal = kCurrentDevice;
  std::array<char, 64> gpu_name{};
  std::array<int, 5> gpu_counts{};
  std::array<double, 2> gpu_speeds{};
  Rates rates{};
  bool is_fitted = false;

  alignas(64) Counter sent;
  alignas(64) Counter done;
  std::atomic<std::uint32_t> progress = 0;  // commands done, and events reached
  std::size_t reply = 0;
  std::atomic<bool> has_failed = false;  // then commands are dropped
  Failure failure;
  std::array<std::atomic<std::size_t>, kEvents> reached{};  // the latest recording of each
  std::array<Command, kCommands> commands;

  void describe(const GpuProfile& gpu);
  GpuProfile profile() const;
};

inline constexpr std::size_t kMailboxBytes = std::size_t{1} << 20;
static_assert(sizeof(Mailbox) <= kMailboxBytes);

inline std::byte* buffers_of(Mailbox& mailbox) {
  return reinterpret_cast<std::byte*>(&mailbox) + kMailboxBytes;
}

}  // namespace fastgemm::worker
