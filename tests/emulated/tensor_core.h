// How a tensor core adds: products are exact, but each term is cut to the largest one's 25 leading
// bits, and the total is rounded towards zero.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace fastgemm::emulation {

// One element, written plainly. multiply_add gives the same bits.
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

enum class TensorType : std::uint8_t { f16, bf16, tf32, s8, u8 };

// A warp multiplies 16 rows of A at a time, and an instruction takes 32 bytes of k from each row.
inline constexpr int kTensorRows = 16;
using TensorRow = std::array<std::byte, 32>;
template <int kRows>
using TensorRows = std::array<TensorRow, kRows>;

struct TensorOperand {
  TensorType type;
  const TensorRow* rows;
};

// Adds the product of row i of `a` and row j of `b` to sums[16 * j + i]. Those are the bits of
// floats, or 32-bit integers if the operands are integers. Hopper keeps one more bit of each term,
// and the wgmma kernels, which run nowhere else, give back just what it truncates.
void multiply_add(std::uint32_t* sums, TensorOperand a, TensorOperand b, int columns,
                  bool as_hopper = false);

}  // namespace fastgemm::emulation
