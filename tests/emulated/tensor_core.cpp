// Most of the emulation's arithmetic is here, so the loops over A's rows are written to vectorise.
#include "emulated/tensor_core.h"

#include "core/element.h"

#ifdef __x86_64__
#define FASTGEMM_WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define FASTGEMM_WIDEST_VECTORS
#endif

namespace fastgemm::emulation {
namespace {

constexpr int depth_of(TensorType type) {
  if (type == TensorType::tf32) return 8;
  return type == TensorType::f16 || type == TensorType::bf16 ? 16 : 32;
}

const auto kHalves = [] {
  std::array<float, 1 << 16> values{};
  for (std::size_t bits = 0; bits < values.size(); ++bits)
    values[bits] = widen(Half{static_cast<std::uint16_t>(bits)});
  return values;
}();

template <class Stored, class Widen>
[[gnu::always_inline]] inline void widen_row(double* to, const TensorRow& row, Widen widen_one) {
  for (const Stored value : std::bit_cast<std::array<Stored, sizeof row / sizeof(Stored)>>(row))
    *to++ = widen_one(value);
}

[[gnu::always_inline]] inline void read_row(double* to, TensorType type, const TensorRow& row) {
  switch (type) {
    case TensorType::f16:
      return widen_row<std::uint16_t>(to, row, [](std::uint16_t bits) { return kHalves[bits]; });
    case TensorType::bf16:
      return widen_row<BFloat16>(to, row, [](BFloat16 value) { return widen(value); });
    case TensorType::tf32:
      return widen_row<std::uint32_t>(
          to, row, [](std::uint32_t bits) { return std::bit_cast<float>(bits & ~0x1fffU); });
    case TensorType::s8:
      return widen_row<std::int8_t>(to, row, [](std::int8_t value) { return value; });
    case TensorType::u8:
      return widen_row<std::uint8_t>(to, row, [](std::uint8_t value) { return value; });
  }
}

using Column = std::array<double, kTensorRows>;

template <int kDepth>
[[gnu::always_inline]] inline void add_floats(std::uint32_t* __restrict sums, const Column* a,
                                              const double* b, double last_bit) {
  constexpr std::uint64_t kExponentBits = 0x7ffULL << 52;
  constexpr std::uint64_t kBelowFloat = (std::uint64_t{1} << 29) - 1;
  for (int i = 0; i < kTensorRows; ++i) {
    const double start = std::bit_cast<float>(sums[i]);
    // The limits lie beyond every finite term, and let zeros, Inf and NaN pass as they are.
    double largest = std::max(0x1p-400, std::abs(start));
#pragma GCC unroll 16
    for (int l = 0; l < kDepth; ++l) largest = std::max(largest, std::abs(a[l][i] * b[l]));
    largest = std::min(largest, 0x1p400);
    const double unit =
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(largest) & kExponentBits) * last_bit;
    const double per_unit = 1 / unit;
    double units = std::trunc(start * per_unit);
#pragma GCC unroll 16
    for (int l = 0; l < kDepth; ++l) units += std::trunc(a[l][i] * b[l] * per_unit);
    sums[i] = std::bit_cast<std::uint32_t>(static_cast<float>(
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(units * unit) & ~kBelowFloat)));
  }
}

// The sums wrap around, as they do without .satfinite.
[[gnu::always_inline]] inline void add_integers(std::uint32_t* __restrict sums, const Column* a,
                                                const double* b) {
  for (int i = 0; i < kTensorRows; ++i) {
    double sum = 0;
#pragma GCC unroll 32
    for (int l = 0; l < depth_of(TensorType::u8); ++l) sum += a[l][i] * b[l];
    sums[i] += static_cast<std::uint32_t>(static_cast<std::int32_t>(sum));
  }
}

FASTGEMM_WIDEST_VECTORS void multiply_add_vectorised(std::uint32_t* sums, TensorOperand a,
                                                     TensorOperand b, int columns,
                                                     double last_bit) {
  const int depth = depth_of(a.type);
  double row[sizeof(TensorRow)];
  alignas(64) Column a_by_k[sizeof(TensorRow)];
  for (int i = 0; i < kTensorRows; ++i) {
    read_row(row, a.type, a.rows[i]);
    for (int l = 0; l < depth; ++l) a_by_k[l][i] = row[l];
  }
  for (int j = 0; j < columns; ++j, sums += kTensorRows) {
    read_row(row, b.type, b.rows[j]);
    if (depth == 8) {
      add_floats<8>(sums, a_by_k, row, last_bit);
    } else if (depth == 16) {
      add_floats<16>(sums, a_by_k, row, last_bit);
    } else {
      add_integers(sums, a_by_k, row);
    }
  }
}

}  // namespace

void multiply_add(std::uint32_t* sums, TensorOperand a, TensorOperand b, int columns,
                  bool as_hopper) {
  multiply_add_vectorised(sums, a, b, columns, as_hopper ? 0x1p-25 : 0x1p-24);
}

}  // namespace fastgemm::emulation
