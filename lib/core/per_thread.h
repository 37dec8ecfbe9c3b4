// A value for each thread, on the heap. A large thread_local in a preloaded library is taken out of
// the stack of every thread of the program, whether it calls us or not.
#pragma once

#include <pthread.h>

#include <new>

#include "core/lazy.h"

namespace fastgemm {

template <class T>
class PerThread {
 public:
  // Null if there is no memory. The value is deleted when its thread ends.
  T* get() noexcept {
    try {
      const pthread_key_t key = key_.get(std::make_unique<Key>).value;
      if (void* const value = pthread_getspecific(key)) return static_cast<T*>(value);
      auto value = std::make_unique<T>();
      return pthread_setspecific(key, value.get()) == 0 ? value.release() : nullptr;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

 private:
  struct Key {
    Key() {
      const auto destroy = [](void* each) { delete static_cast<T*>(each); };
      if (pthread_key_create(&value, destroy) != 0) throw std::bad_alloc();
    }
    Key(const Key&) = delete;
    Key& operator=(const Key&) = delete;
    ~Key() { pthread_key_delete(value); }

    pthread_key_t value{};
  };

  Lazy<Key> key_;
};

}  // namespace fastgemm
