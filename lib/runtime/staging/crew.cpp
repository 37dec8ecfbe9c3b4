#include "runtime/staging/crew.h"

#include <pthread.h>

#include <csignal>

namespace fastgemm {

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  offered_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::hire(int helpers) noexcept {
  if (std::ssize(threads_) >= helpers) return;
  // Threads inherit this mask, so that the program's signals go to the program's threads. Faults
  // stay open for programs that page their matrices in from a handler.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    while (std::ssize(threads_) < helpers) threads_.emplace_back([this] { help(); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Crew::run(int seats, const std::function<void(int)>& work) noexcept {
  hire(seats - 1);
  std::unique_lock lock(mutex_);
  work_ = &work;
  seats_ = seats;
  seats_taken_ = 1;
  lock.unlock();
  if (seats > 1) offered_.notify_one();
  work(0);
  lock.lock();
  seats_ = 0;
  finished_.wait(lock, [&] { return busy_ == 0; });
}

void Crew::help() {
  pthread_setname_np(pthread_self(), "fastgemm-copy");
  std::unique_lock lock(mutex_);
  while (true) {
    offered_.wait(lock, [&] { return dismissed_ || seats_taken_ < seats_; });
    if (dismissed_) return;
    const int seat = seats_taken_++;
    const int open_seats = seats_ - seats_taken_;
    ++busy_;
    lock.unlock();
    // Waking a thread is slow, so each helper wakes two more, and the caller only one.
    if (open_seats > 0) offered_.notify_one();
    if (open_seats > 1) offered_.notify_one();
    (*work_)(seat);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace fastgemm
