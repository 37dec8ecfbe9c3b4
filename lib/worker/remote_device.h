// The program's side of a mailbox: the worker's GPU, as far as staging needs one.
//
// No wait outlasts its patience, whatever becomes of the worker or the GPU. To give a call up is
// always safe, since the GPU touches only the shared buffers and never the caller's matrices.
#pragma once

#include "cuda/device.h"
#include "staging/spin.h"
#include "worker/mailbox.h"

namespace fastgemm::worker {

class RemoteDevice final : public Device {
 public:
  RemoteDevice(Mailbox& mailbox, const GpuProfile& gpu) : mailbox_(mailbox), gpu_(gpu) {}

  // How long the worker may make no progress before a wait throws an Error.
  void set_patience(double seconds) { patience_ = seconds; }

  // After that or any other failure, everything throws until recover() has returned true. That
  // also releases the GPU's memory.
  bool needs_recovery() const { return has_given_up_ || mailbox_.has_failed; }
  bool recover(double seconds, FunctionRef<bool> is_still_wanted) noexcept;

  // Waits for all commands so far. It sleeps, since the program's BLAS may be using every core.
  bool catch_up(double seconds, FunctionRef<bool> is_still_wanted) noexcept;

  const GpuProfile& profile() const override { return gpu_; }
  ThreadState enter() override { return {}; }
  void leave(const ThreadState& /*before*/) noexcept override {}
  Context context() override { return {this, 1}; }
  void adopt(const Context& /*context*/) override {}
  ScratchApi* scratch_api() override { return nullptr; }
  void* allocate(std::size_t bytes, Stream stream) override;  // one block at a time
  void release(void* memory, Stream stream) noexcept override;
  std::size_t free_bytes() override;
  void* allocate_pinned(std::size_t bytes) override;
  Stream create_stream() override { return reinterpret_cast<Stream>(++streams_); }
  Event create_event() override { return reinterpret_cast<Event>(++events_); }
  bool is_pinned(const void* /*memory*/, std::size_t /*bytes*/) override { return false; }
  void copy(const Copy& copy, Stream stream) override;
  void load(const Problem& problem, const Plan& plan, void* workspace) override;
  void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) override;
  void store(const Problem& problem, const Output& sums, Stream stream) override;
  void synchronize(Stream stream) override;
  int judge(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
            Stream stream) override;
  void record(Event event, Stream stream) override;
  void wait(Stream stream, Event event) override;
  void wait_on_host(Event event) override;

 private:
  void throw_if_failed() const;
  template <class Condition>
  void wait_until(const Condition& holds);
  std::uint32_t send(const Command& command);
  std::size_t ask(const Command& command);

  Mailbox& mailbox_;
  const GpuProfile& gpu_;
  double patience_ = 1;
  std::atomic<bool> has_given_up_ = false;
  SpinLock sending_;
  std::atomic<std::uintptr_t> streams_ = 0;
  std::atomic<std::uintptr_t> events_ = 0;
  std::atomic<std::size_t> pinned_bytes_ = 0;
  std::array<std::atomic<std::size_t>, Mailbox::kEvents> recordings_{};
};

}  // namespace fastgemm::worker
