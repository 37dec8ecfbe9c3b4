// Lays matrices out in a workspace. A scheme takes both its size and its offsets from one such
// layout, so the two cannot disagree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/integer.h"

namespace fastgemm {

// A matrix in the workspace. Strides are in its own elements.
struct Region {
  std::size_t offset = 0;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
};

class Arena {
 public:
  Region take(std::int64_t copies, std::int64_t lines, std::int64_t ld, int element_bytes) {
    const Region region{used_, ld, copies > 1 ? lines * ld : 0};
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(lines * ld, copies * element_bytes, &bytes) || bytes > kTooMuch) {
      bytes = kTooMuch;
    }
    used_ += round_up(bytes, kRegionAlignment);
    return region;
  }

  std::size_t used() const { return used_; }

 private:
  static constexpr std::size_t kRegionAlignment = 256;
  static constexpr std::size_t kTooMuch = std::numeric_limits<std::size_t>::max() / 16;
  std::size_t used_ = 0;
};

}  // namespace fastgemm
