// What a wgmma kernel is told beyond GemmArgs: how the copy engine reaches each matrix, and what
// the L2 cache should keep. This runs on the CPU.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/tensor_map.h"

namespace fastgemm {

struct MappedOperand {
  TensorMap map;
  // The copy engine is slow to fill rows past the edge with zeros. So the last box of a K-major
  // operand has a map of its own, which is no taller than the rows that are left.
  TensorMap last_box_map;
  bool streams;  // it passes through the L2 cache only once, so the cache should drop it first
};

struct WgmmaArgs {
  MappedOperand a;
  MappedOperand b;
  TensorMap c;
  bool c_is_mapped;
  bool streams_c;
  GemmArgs gemm;
};

// How many of an operand's elements one k takes: two, once the pre-pass has split it.
template <class Config>
inline constexpr int kWidthOfB = Config::kFormat == Format::split ? 2 : 1;
template <class Config>
inline constexpr int kWidthOfA = Config::kStyle == Style::direct ? 1 : kWidthOfB<Config>;

inline std::int64_t result_mebibytes(const GemmArgs& gemm) {
  return (std::int64_t{gemm.m} * gemm.n * gemm.order.layers >> 20) * size_of(gemm.out.c.type);
}

// Such a C stays in the L2 cache, unless an operand pushes it out.
inline bool has_small_result(const GemmArgs& gemm) { return result_mebibytes(gemm) <= 12; }

// Such a C cannot stay in the L2 cache, and is written faster if the cache does not try to keep it.
inline bool is_bound_by_stores(const GemmArgs& gemm) {
  return gemm.slices == 1 && gemm.k <= 512 && result_mebibytes(gemm) > 64;
}

// Long tiles are bound by the card's power. If fewer clusters finish in as many waves, and each
// wave is then whole columns of a band, more reads hit the cache and the clock stays higher.
inline int clusters_for(const GemmArgs& gemm, const DeviceInfo& device) {
  constexpr int kLongK = 4096;
  const auto positions = static_cast<int>(gemm.order.count());
  const int most = least(positions, device.multiprocessors / gemm.cluster);
  const int fewest = ceil_div(positions, ceil_div(positions, most));
  const bool pays = gemm.k_per_slice >= kLongK && gemm.order.tiles_n > 1 &&
                    fewest % static_cast<int>(gemm.order.band_height) == 0;
  return pays ? fewest : most;
}

template <class Config>
WgmmaArgs map_matrices(const GemmArgs& gemm) {
  const auto map_input = [&](const Operand& operand, int rows, int width, int box_rows,
                             std::uint32_t readers) {
    const bool raw = Config::kFormat == Format::split && width == 1;
    const std::int64_t length = width == 1 ? gemm.k : operand.ld;
    const MappedMatrix matrix{operand.data,
                              raw ? Format::f32 : Config::kFormat,
                              footprint_of(operand.major, rows, length),
                              operand.ld,
                              operand.batch_stride,
                              gemm.batch};
    const int last_rows = operand.major == Major::k ? (rows - 1) % box_rows + 1 : box_rows;
    const TensorMap last = make_tensor_map(matrix, last_rows);
    const bool differs = rows > box_rows && last_rows != box_rows;
    return MappedOperand{differs ? make_tensor_map(matrix, box_rows) : last, last,
                         readers == 1 && has_small_result(gemm)};
  };
  const Epilogue& out = gemm.out;
  WgmmaArgs args{
      map_input(gemm.a, gemm.m, kWidthOfA<Config>, Ring<Config>::kBoxRowsA, gemm.order.tiles_n),
      map_input(gemm.b, gemm.n, kWidthOfB<Config>, Ring<Config>::kBoxRowsB, gemm.order.tiles_m),
      {},
      out.beta == 0 && !gemm.swapped && suits_copy_engine(out.c, out.c.type),
      is_bound_by_stores(gemm),
      gemm};
  if (args.c_is_mapped) {
    args.c = make_tensor_map({out.c.data,
                              out.c.type == Element::f32 ? Format::f32 : Format::f16,
                              {out.m, out.n},
                              out.c.ld,
                              out.c.batch_stride,
                              gemm.order.layers},
                             kPatchRows);
  }
  return args;
}

}  // namespace fastgemm
