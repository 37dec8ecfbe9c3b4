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
  template <class Share, class Finish>
  FASTGEMM_DEVICE void run(const Tile& whole, const Share& share, Panel panel,
                           Finish /*for consumers*/) {
#pragma unroll 1
    for (bool by_fma = false;; by_fma = true) {
      const Tile tile = by_fma ? whole : share.part_of(whole);
      bool large = false;
      if (panel.pieces != nullptr && !by_fma) {
        copy_stages(tile, panel.pieces);
        large = panel.may_be_large;
      } else if (columns_in(args_, tile).major == Major::k) {
        large = split_stages<Major::k>(tile, by_fma);
      } else {
        large = split_stages<Major::mn>(tile, by_fma);
      }
      if (by_fma) break;
      const bool may_overflow = Stages::any_thread(large) || share.is_one_chunk();
      if (!may_overflow || !Stages::any_thread(false)) break;
    }
  }

  FASTGEMM_DEVICE void finish() { ring_.wait_until_all_are_empty(); }

 private:
  // For stages to which this warp has nothing to add.
  FASTGEMM_DEVICE void skip_stages(int stages) {
#pragma unroll 1
    for (; stages > 0; --stages) {
      ring_.wait_until_empty();
      ring_.publish();
    }
  }

  FASTGEMM_DEVICE void copy_stages(const Tile& tile, const std::byte* from) {
    if (warp_ * kWarpSize >= tile.cols.count)
      return skip_stages(ceil_div(tile.k_count, kStageDepth));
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

  // In a narrow tile the warps take turns with the stages, so that more reads are on their way.
  // Returns whether any finite value may be large.
  template <Major kMajor>
  FASTGEMM_DEVICE bool split_stages(const Tile& tile, bool by_fma) {
    using Splitter = ColumnSplitter<kMajor>;
    const int sharers = kProducerWarps / ceil_div(tile.cols.count, kWarpSize);
    const int quarter = warp_ / sharers;
    const int stages = ceil_div(tile.k_count, kStageDepth);
    Splitter splitter(args_, tile, quarter);
    const auto place = [&, offset = Splitter::template offset_in<Stages>(quarter)](
                           int turn, int piece) { return ring_.stage() + offset(turn, piece); };
    float peak = 0;
    int done = 0;
#pragma unroll 1
    for (int stage = warp_ % sharers; stage < stages && quarter * kWarpSize < tile.cols.count;
         stage += sharers) {
      typename Splitter::Values values;
      splitter.read(values, stage * kStageDepth, tile.k_count);
      skip_stages(stage - done);
      ring_.wait_until_empty();
      peak = fmaxf(peak, splitter.write(values, by_fma, place));
      TensorCores::fence_writes();
      ring_.publish();
      done = stage + 1;
    }
    skip_stages(stages - done);
    return splitter.is_large(peak);
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
};

}  // namespace fastgemm::bf16x6
