// A clock for spans of microseconds, which takes a few nanoseconds to read.
#pragma once

#include <chrono>
#include <cstdint>

namespace fastgemm {

// A tick lasts a nanosecond at most, and on usual CPUs about 0.4.
inline std::uint64_t ticks() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace fastgemm
