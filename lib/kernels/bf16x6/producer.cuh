// The producer warps: each writes the pieces of 32 of a tile's columns into the ring. It splits
// them itself, or copies them from a panel that was split before.
#pragma once

#include "kernels/bf16x6/column_splitter.cuh"
#include "kernels/bf16x6/panel.cuh"
#include "kernels/ptx/async_copy.cuh"

namespace fastgemm::bf16x6 {

template <class TensorCores, bool kRepairs>
class Producer {
  using Stages = typename TensorCores::Stages;

 public:
  FASTGEMM_DEVICE Producer(const GemmArgs& args, int warp, bool lowers)
      : args_(args), warp_(warp), lowers_(lowers) {}

  // Takes part in the consumers' votes; see Consumer.
  template <class Share, class Finish>
  FASTGEMM_DEVICE void run(const Tile& whole, const Share& share, Panel panel,
                           Finish /*for consumers*/) {
    if (!lowers_) {
      const bool has_doubts = supply(share.part_of(whole), Pass::lifted, panel);
      if (!((has_doubts || share.is_one_chunk()) && Stages::any_thread(false))) return;
    }
    const auto supply_pass = [&](Pass pass) {
      const bool is_shared = lowers_ && pass == Pass::lowered && share.is_one_chunk();
      return supply(is_shared ? share.part_of(whole) : whole, pass, {}) || is_shared;
    };
    float no_sums[1] = {};
    const Pass last = sum_in_passes(
        no_sums, !lowers_, supply_pass, [](Pass /*pass*/) {},
        [] { return Stages::any_thread(false); });
    if (!share.is_one_chunk()) lowers_ = last == Pass::lowered;
  }

  FASTGEMM_DEVICE void finish() { ring_.wait_until_all_are_empty(); }

 private:
  // Returns whether the block has doubts.
  FASTGEMM_DEVICE bool supply(const Tile& tile, Pass pass, Panel panel) {
    bool has_doubts = panel.may_be_large;
    if (panel.pieces != nullptr) {
      copy_stages(tile, panel.pieces);
    } else if (columns_in(args_, tile).major == Major::k) {
      has_doubts = split_stages<Major::k>(tile, pass);
    } else {
      has_doubts = split_stages<Major::mn>(tile, pass);
    }
    return pass != Pass::by_fma && Stages::any_thread(has_doubts);
  }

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
      for_each_vector_of<Stages>(warp_, [&](int /*in_quarter*/, int in_stage) {
        ptx::copy_async(ring_.stage() + in_stage, from + in_stage);
      });
      ptx::commit_copies();
      ptx::wait_for_copies<0>();
      TensorCores::fence_writes();
      ring_.publish();
    }
  }

  // In a narrow tile the warps take turns with the stages, so that more reads are on their way.
  // Returns whether any finite value may be large, or was too small.
  template <Major kMajor>
  FASTGEMM_DEVICE bool split_stages(const Tile& tile, Pass pass) {
    using Splitter = ColumnSplitter<kMajor, kRepairs>;
    const int sharers = kProducerWarps / ceil_div(tile.cols.count, kWarpSize);
    const int quarter = warp_ / sharers;
    const int stages = ceil_div(tile.k_count, kStageDepth);
    Splitter splitter(args_, tile, pass, quarter);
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
      peak = fmaxf(peak, splitter.write(values, place));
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
  bool lowers_;
};

}  // namespace fastgemm::bf16x6
