// Keeps our own arithmetic and the driver's out of the caller's floating-point flags and traps.
#pragma once

#include <cfenv>

namespace fastgemm {

inline bool rounds_to_nearest() {
#ifdef __x86_64__
  // fegetround reads the x87 unit's mode, but a program may set only that of SSE, which BLAS uses.
  constexpr unsigned kRoundingBits = 0x6000;
  return (__builtin_ia32_stmxcsr() & kRoundingBits) == 0;
#else
  return std::fegetround() == FE_TONEAREST;
#endif
}

class FloatingPointScope {
 public:
  FloatingPointScope() {
    std::feholdexcept(&saved_);
    std::fesetround(FE_TONEAREST);
  }
  FloatingPointScope(const FloatingPointScope&) = delete;
  FloatingPointScope& operator=(const FloatingPointScope&) = delete;
  ~FloatingPointScope() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace fastgemm
