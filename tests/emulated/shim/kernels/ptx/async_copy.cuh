// Stands in for lib/kernels/ptx/async_copy.cuh. A copy spoils its target as early as the hardware
// may, and delivers as late.
#pragma once

#include <cstdlib>
#include <cstring>

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

inline void copy_async(void* to, const void* from, int bytes = 16) {
  const bool misaligned =
      (reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % 16 != 0;
  emulation::require(!misaligned, "an asynchronous copy is not aligned to 16 bytes");
  std::memset(to, 0xff, 16);
  emulation::current_thread().copies.back().push_back({to, from, bytes, 16});
}

inline void copy_async_through_l1(void* to, const void* from, int bytes) {
  copy_async(to, from, bytes);
}

inline void copy_word_async(void* to, const void* from) {
  std::memset(to, 0xff, 4);
  emulation::current_thread().copies.back().push_back({to, from, 4, 4});
}

inline void copy_double_async(void* to, const void* from, bool is_valid) {
  std::memset(to, 0xff, 8);
  emulation::current_thread().copies.back().push_back({to, from, is_valid ? 8 : 0, 8});
}

inline void commit_copies() { emulation::current_thread().copies.emplace_back(); }

template <int kPending>
void wait_for_copies() {
  for (auto& groups = emulation::current_thread().copies; groups.size() > kPending + 1;
       groups.erase(groups.begin())) {
    for (const emulation::PendingCopy& copy : groups.front()) {
      std::memset(copy.to, 0, static_cast<std::size_t>(copy.width));
      std::memcpy(copy.to, copy.from, static_cast<std::size_t>(copy.bytes));
    }
  }
}

}  // namespace fastgemm::ptx
