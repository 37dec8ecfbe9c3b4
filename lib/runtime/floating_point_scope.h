// Keeps our own arithmetic and the driver's out of the caller's floating-point flags and traps.
#pragma once

#include <cfenv>

namespace fastgemm {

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
