// The one place that knows about fork.
#pragma once

namespace fastgemm {

// How many forks lie between this process and the one that loaded the library.
int fork_depth();

// While one exists, a fork in another thread waits. It surrounds calls into the loader and the
// driver's start, which a child would find half done, with their locks held. Any number of threads
// may hold one, and they nest.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

}  // namespace fastgemm
