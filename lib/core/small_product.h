// The products that are never taken from cuBLAS, which does them in under 20 us on Hopper.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace fastgemm {

// In integers, which raise no floating-point flag. `sizes` are m, n, k and the batch, in any order.
constexpr bool is_small_product(std::initializer_list<std::int64_t> sizes, bool is_complex) {
  constexpr std::int64_t kLeastMultiplyAdds = std::int64_t{1} << 27;
  std::int64_t work = is_complex ? 4 : 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(work, size, &work)) return false;
  }
  return work < kLeastMultiplyAdds;
}

}  // namespace fastgemm
