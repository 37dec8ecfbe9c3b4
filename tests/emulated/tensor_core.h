// How a tensor core adds: products are exact, but each term is cut to the largest one's 25 leading
// bits, and the total is rounded towards zero.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace fastgemm::emulation {

template <int kDepth>
float tensor_core_sum(float start, const float* a, const float* b) {
  double terms[kDepth + 1] = {start};
  double largest = std::abs(terms[0]);
  double plain = start;
  for (int l = 0; l < kDepth; ++l) {
    terms[l + 1] = double{a[l]} * b[l];
    largest = std::max(largest, std::abs(terms[l + 1]));
    plain += terms[l + 1];
  }
  if (largest == 0 || !std::isfinite(plain)) return static_cast<float>(plain);

  constexpr std::uint64_t kExponentBits = 0x7ffULL << 52;
  const double unit =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(largest) & kExponentBits) * 0x1p-24;
  const double per_unit = 1 / unit;
  std::int64_t units = 0;
  for (const double term : terms) units += static_cast<std::int64_t>(term * per_unit);
  constexpr std::uint64_t kBelowFloat = (std::uint64_t{1} << 29) - 1;
  return static_cast<float>(std::bit_cast<double>(
      std::bit_cast<std::uint64_t>(static_cast<double>(units) * unit) & ~kBelowFloat));
}

}  // namespace fastgemm::emulation
