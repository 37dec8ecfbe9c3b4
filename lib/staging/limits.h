// What staging may take, for each GPU.
#pragma once

#include <cstddef>

namespace fastgemm {

inline constexpr std::size_t kLeastPinnedBytes = std::size_t{8} << 10;

struct StagingLimits {
  std::size_t pinned_bytes = std::size_t{256} << 20;
  std::size_t device_bytes = 0;  // 0 is half of what is free
  int threads = 1;
  bool follows_blas = true;  // whose limit on threads may change while the program runs
};

}  // namespace fastgemm
