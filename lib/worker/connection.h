// One worker, from its start to its end, and the memory that the program shares with it.
#pragma once

#include <sched.h>

#include <memory>
#include <thread>

#include "core/function_ref.h"
#include "worker/mailbox.h"

namespace fastgemm::worker {

// The worker lives no longer than the thread that makes this, which must also dismiss it.
class Connection {
 public:
  // With `is_in_program` the worker is a thread, and otherwise a process. Throws an Error.
  Connection(const Orders& orders, std::size_t buffer_bytes, bool is_in_program);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { dismiss(); }

  Mailbox& mailbox() const { return *mailbox_; }

  // Throws an Error that says why the worker did not get that far.
  void wait_until_ready(FunctionRef<bool> is_still_wanted);

  // Until this is called, a worker process and the calling thread share one core. On more, their
  // start would keep taking cores from the threads of a BLAS, which all wait for each other.
  void end_start();

  // The mailbox stays valid, for a call that another thread is still making.
  void dismiss() noexcept;

 private:
  struct Unmap {
    void operator()(Mailbox* mailbox) const;
    std::size_t bytes;
  };

  std::unique_ptr<Mailbox, Unmap> mailbox_;
  std::thread thread_;
  int process_ = 0;
  cpu_set_t cores_{};  // of the program
  bool is_dismissed_ = false;
};

}  // namespace fastgemm::worker
