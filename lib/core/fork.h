// The one place that knows about fork.
#pragma once

namespace fastgemm {

// How many forks lie between this process and the one that loaded the library.
int fork_depth();

// While one exists, a fork in another thread waits. It surrounds work that a child would find half
// done, with its locks held. Any number of threads may hold one, and they nest.
class ForkDelay {
 public:
  enum class Work {
    set_up,  // calls into the loader, and the driver's start
    blas_call,
  };

  explicit ForkDelay(Work work = Work::set_up);
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

// These two go before and after the load of a library whose own fork handler stops its threads.
// That handler then runs while no delay exists, and the program's handlers are not held up.
void expect_library_load();
// Each fork calls `stop_threads` too, because one that was waiting during the load runs no handler
// that came with it. Without an expected load the library is the program's, and this does nothing.
void stop_threads_at_forks(int (*stop_threads)());

}  // namespace fastgemm
