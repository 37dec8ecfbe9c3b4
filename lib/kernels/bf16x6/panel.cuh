// A panel is a tile's columns over all of its k, split once into images of the ring's stages.
// Splitting takes as long as the tensor cores do, so this pays where many tiles have the same
// columns.
#pragma once

#include "kernels/bf16x6/column_splitter.cuh"

namespace fastgemm::bf16x6 {

struct Panel {
  const std::byte* pieces = nullptr;  // null if the tile has none
  bool may_be_large = false;
};

// A quarter of a stage. A warp's pieces pass through one, so that they leave in whole cache lines.
struct QuarterStage {
  using Layout = SwizzledLayout<sizeof(BFloat16), kWarpSize>;
  static constexpr int kPieceBytes = kWarpSize * kSwizzleBytes;
  static constexpr int kBytes = kPieces * kPieceBytes;
};

// Calls `copy(offset in a QuarterStage, offset in the whole stage)` for this lane's vectors.
template <class Stages, class Copy>
FASTGEMM_DEVICE void for_each_vector_of(int quarter, Copy copy) {
  const int mine = lane_index() * kVectorBytes;
  const int start = quarter * QuarterStage::kPieceBytes + mine;
#pragma unroll
  for (int piece = 0; piece < kPieces; ++piece) {
#pragma unroll
    for (int offset = 0; offset < QuarterStage::kPieceBytes; offset += kWarpSize * kVectorBytes) {
      copy(mine + piece * QuarterStage::kPieceBytes + offset,
           start + piece * Stages::kPieceBytes + offset);
    }
  }
}

// A warp splits 32 columns, from stage `first` to `end`. Returns whether any finite value may be
// large.
template <class Stages, Major kMajor>
FASTGEMM_DEVICE bool split_into_panel(const GemmArgs& args, const Tile& tile, int quarter,
                                      int first, int end, std::byte* buffer, std::byte* panel) {
  using Splitter = ColumnSplitter<kMajor, true>;
  using Vector = Run<std::uint32_t, kRun>;
  Splitter splitter(args, tile, Pass::lifted, quarter);
  const auto place = [&, offset = Splitter::template offset_in<QuarterStage>(0)](
                         int turn, int piece) { return buffer + offset(turn, piece); };
  float peak = 0;
#pragma unroll 1
  for (int stage = first; stage < end && stage * kStageDepth < tile.k_count; ++stage) {
    typename Splitter::Values values;
    splitter.read(values, stage * kStageDepth, tile.k_count);
    peak = fmaxf(peak, splitter.write(values, place));
    __syncwarp();
    std::byte* const to = ptx::opaque_global(panel + std::int64_t{stage} * Stages::kStageBytes);
    for_each_vector_of<Stages>(quarter, [&](int in_quarter, int in_stage) {
      memory_as<Vector>(to + in_stage) = memory_as<Vector>(buffer + in_quarter);
    });
    __syncwarp();
  }
  return splitter.is_large(peak);
}

}  // namespace fastgemm::bf16x6
