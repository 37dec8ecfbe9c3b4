// Guesses which pass will be enough for a tile. Every thread of the block keeps one, and they
// agree.
#pragma once

#include "kernels/bf16x6/ring.cuh"

namespace fastgemm::bf16x6 {

template <class Stages>
class FirstPass {
 public:
  // Neighbouring tiles have much the same data, so only a block's first is sampled. Blocks that
  // share a tile's k must agree on the scale, so they all sample it.
  template <class Share>
  FASTGEMM_DEVICE Pass of(const GemmArgs& args, const Tile& tile, const Share& share) const {
    const bool lowers = !has_history_ || share.is_one_chunk() ? sample(args, tile) : was_lowered_;
    return lowers ? Pass::lowered : Pass::lifted;
  }

  FASTGEMM_DEVICE void note_last(Pass pass) {
    has_history_ = true;
    was_lowered_ = pass == Pass::lowered;
  }

 private:
  // Whether the first stage has large values on both sides, and none that is too small to lower.
  static FASTGEMM_DEVICE bool sample(const GemmArgs& args, const Tile& tile) {
    constexpr int kEach = 4;
    constexpr float kLeastToOverflow = 0x1p40F;
    const bool of_columns = thread_index() < kProducerWarps * kWarpSize;
    const int index = thread_index() % kTileRows;
    const Operand& operand = of_columns ? columns_in(args, tile) : rows_in(args, tile);
    const float* const row =
        start_of<const float>(operand, tile.batch) +
        operand.offset(0, of_columns ? tile.cols.at(index) : tile.rows.at(index), tile.k_begin);
    float values[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int l = i * (kStageDepth / kEach) + thread_index() / kTileRows;
      values[i] = row[operand.offset(0, 0, least(l, tile.k_count - 1))];
    }
    const bool is_large = finite_peak_of(values) >= kLeastToOverflow;
    return Stages::any_thread(is_large && of_columns) &&
           Stages::any_thread(is_large && !of_columns) &&
           !Stages::any_thread(smallness(smallest_of(values)) < smallness(kLeastLowered));
  }

  bool has_history_ = false;
  bool was_lowered_ = false;
};

}  // namespace fastgemm::bf16x6
