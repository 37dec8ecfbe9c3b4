// The producer warps: each writes the pieces of 32 of a tile's columns into the ring. It splits
// them itself, or copies them from a panel that was split before.
#pragma once

#include "kernels/bf16x6/column_splitter.cuh"
#include "kernels/bf16x6/panel.cuh"
#include "kernels/ptx/async_copy.cuh"

namespace fastgemm::bf16x6 {

template <class TensorCores>
class Producer {
  using Stages = typename TensorCores::Stages;

 public:
  FASTGEMM_DEVICE Producer(const GemmArgs& args, int warp) : args_(args), warp_(warp) {}

  // Takes part in the consumers' votes; see Consumer.
  template <class Finish>
  FASTGEMM_DEVICE void run(const Tile& tile, Panel panel, Finish /*for consumers*/) {
#pragma unroll 1
    for (bool by_fma = false;; by_fma = true) {
      bool large = false;
      if (warp_ * kWarpSize >= tile.cols.count) {
        pass_stages_on(tile);
      } else if (panel.pieces != nullptr && !by_fma) {
        copy_stages(tile, panel.pieces);
        large = panel.may_be_large;
      } else if (columns_in(args_, tile).major == Major::k) {
        large = split_stages<Major::k>(tile, by_fma);
      } else {
        large = split_stages<Major::mn>(tile, by_fma);
      }
      if (by_fma || !Stages::any_thread(large) || !Stages::any_thread(false)) break;
    }
  }

  FASTGEMM_DEVICE void finish() { ring_.wait_until_all_are_empty(); }

 private:
  FASTGEMM_DEVICE void pass_stages_on(const Tile& tile) {
#pragma unroll 1
    for (int left = tile.k_count; left > 0; left -= kStageDepth) {
      ring_.wait_until_empty();
      ring_.publish();
    }
  }

  FASTGEMM_DEVICE void copy_stages(const Tile& tile, const std::byte* from) {
#pragma unroll 1
    for (int left = tile.k_count; left > 0; left -= kStageDepth, from += Stages::kStageBytes) {
      ring_.wait_until_empty();
      for_each_chunk_of<Stages>(warp_, [&](int /*in_quarter*/, int in_stage) {
        ptx::copy_async(ring_.stage() + in_stage, from + in_stage);
      });
      ptx::commit_copies();
      ptx::wait_for_copies<0>();
      TensorCores::fence_writes();
      ring_.publish();
    }
  }

  // Returns whether any finite value may be large.
  template <Major kMajor>
  FASTGEMM_DEVICE bool split_stages(const Tile& tile, bool by_fma) {
    using Splitter = ColumnSplitter<kMajor>;
    Splitter splitter(args_, tile, warp_, 0);
    const auto place = [&, offset = Splitter::template offset_in<Stages>(warp_)](
                           int turn, int piece) { return ring_.stage() + offset(turn, piece); };
    typename Splitter::Half first;
    typename Splitter::Half second;
    float peak = 0;
    splitter.template read<0>(first, tile.k_count);
#pragma unroll 1
    for (int left = tile.k_count; left > 0; left -= kStageDepth) {
      // The fence waits for all reads, so these come after it.
      splitter.template read<1>(second, left);
      ring_.wait_until_empty();
      peak = fmaxf(peak, splitter.template write<0>(first, by_fma, place));
      if (left > kStageDepth) splitter.template read<0>(first, left - kStageDepth);
      peak = fmaxf(peak, splitter.template write<1>(second, by_fma, place));
      TensorCores::fence_writes();
      ring_.publish();
    }
    return splitter.is_large(peak);
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
};

}  // namespace fastgemm::bf16x6
