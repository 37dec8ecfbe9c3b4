// A value that is made on first use and never destroyed, since calls may come from exit handlers.
//
// Unlike a function's static variable it takes no lock, which a fork could leave held for good, and
// which could deadlock against the loader's. Threads that race may each make one; one is kept.
#pragma once

#include <atomic>
#include <memory>

namespace fastgemm {

template <class T>
class Lazy {
 public:
  T* if_made() const { return value_.load(std::memory_order_acquire); }

  // `make` returns a std::unique_ptr<T>. If it throws, the next call tries again.
  template <class Make>
  T& get(Make make) {
    T* kept = if_made();
    if (kept != nullptr) return *kept;
    std::unique_ptr<T> made = make();
    return value_.compare_exchange_strong(kept, made.get()) ? *made.release() : *kept;
  }

  // The old value is left to the threads that may still use it.
  void replace(std::unique_ptr<T> value) { value_ = value.release(); }

 private:
  std::atomic<T*> value_{nullptr};
};

}  // namespace fastgemm
