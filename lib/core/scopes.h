// Scopes that keep what the library does from showing in the calling thread.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <csignal>

#include "core/fork.h"

namespace fastgemm {

// Keeps errno, and puts off pthread_cancel, which would unwind through the driver and noexcept.
class CallScope {
 public:
  CallScope() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

// A new thread inherits its creator's mask, so none that starts in this scope takes a signal that
// was meant for the program. Faults stay open, for programs that page matrices in from a handler.
class SignalBlock {
 public:
  SignalBlock() {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// For work that is done once: looking up symbols, loading a BLAS, and starting the driver.
class SetupScope {
 public:
  SetupScope() = default;
  SetupScope(const SetupScope&) = delete;
  SetupScope& operator=(const SetupScope&) = delete;
  ~SetupScope() { dlerror(); }  // our failed look-ups are not the program's

 private:
  CallScope call_;
  SignalBlock signals_;
  ForkDelay forks_;
};

}  // namespace fastgemm
