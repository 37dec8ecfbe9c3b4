// What a wgmma kernel is told beyond GemmArgs: how TMA reaches each matrix. This runs on the CPU.
#pragma once

#include "kernels/common/config.cuh"
#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/tensor_map.h"

namespace fastgemm {

struct MappedOperand {
  TensorMap map;
  // TMA is slow to fill rows past the edge with zeros. So the last box of a K-major
  // operand has a map of its own, which is no taller than the rows that are left.
  TensorMap last_box_map;
  bool evicts;
};

struct WgmmaArgs {
  MappedOperand a;
  MappedOperand b;
  TensorMap c;
  bool c_is_mapped;
  GemmArgs gemm;
};

// How many of an operand's elements one k takes: two, once the pre-pass has split it.
template <class Config>
inline constexpr int kWidthOfB = Config::kFormat == Format::f16x3 ? 2 : 1;
template <class Config>
inline constexpr int kWidthOfA = Config::kStyle == Style::direct ? 1 : kWidthOfB<Config>;

// Of all fusions, TMA's store takes only that of an FP32 linear layer, and a beta only for a C of
// the inputs' type. It also takes the tiles that lie wholly inside a triangle.
template <class Config>
bool suits_mapped_store(const Epilogue& out) {
  const Fusion& fusion = out.fusion;
  const bool is_linear_layer = std::is_same_v<typename Config::CallerType, float> &&
                               fusion.bias.data != nullptr && fusion.bias.major == Major::k &&
                               fusion.activation != Activation::gelu && fusion.alpha == nullptr &&
                               fusion.beta == nullptr;
  const bool is_plain = fusion.bias.data == nullptr && fusion.activation == Activation::none &&
                        fusion.alpha == nullptr && fusion.beta == nullptr;
  const bool has_inputs_type = size_of(out.c.type) == sizeof(typename Config::CallerType);
  const bool can_read_c = has_inputs_type && is_plain && suits_async_copy(fusion.addend);
  return (out.transform.reads_c() ? can_read_c : is_plain || is_linear_layer) &&
         suits_async_copy(out.c);
}

template <class Config>
WgmmaArgs map_matrices(const GemmArgs& gemm) {
  const auto map_input = [&](const Operand& operand, int rows, int width, int tile_rows,
                             bool evicts) {
    const int box_rows = Ring<Config>::box_rows(operand.major, tile_rows);
    const bool raw = Config::kFormat == Format::f16x3 && width == 1;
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
    return MappedOperand{differs ? make_tensor_map(matrix, box_rows) : last, last, evicts};
  };
  const Epilogue& out = gemm.out;
  WgmmaArgs args{map_input(gemm.a, gemm.m, kWidthOfA<Config>, Config::kTileM, gemm.tuning.evicts_a),
                 map_input(gemm.b, gemm.n, kWidthOfB<Config>, Config::kTileN, gemm.tuning.evicts_b),
                 {},
                 suits_mapped_store<Config>(out) && !gemm.swapped,
                 gemm};
  if (args.c_is_mapped) {
    args.c = make_tensor_map({out.c.data,
                              size_of(out.c.type) == 2 ? Format::f16 : Format::f32,
                              {out.m, out.n},
                              out.c.ld,
                              out.c.batch_stride,
                              gemm.order.layers},
                             kPatchRows);
  }
  return args;
}

}  // namespace fastgemm
