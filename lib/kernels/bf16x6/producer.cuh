// The producer warps: each writes the pieces of 32 of a tile's columns into the ring. It splits
// them itself, or copies them from a panel that was split before.
#pragma once

#include "kernels/bf16x6/column_splitter.cuh"
#include "kernels/bf16x6/first_pass.cuh"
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
    float no_sums[1] = {};
    const auto supply = [&](Pass pass, bool is_first) {
      const Tile tile = is_first ? share.part_of(whole) : whole;
      bool doubts = false;
      if (panel.pieces != nullptr && pass == Pass::lifted) {
        copy_stages(tile, panel.pieces);
        doubts = panel.may_be_large;
      } else if (columns_in(args_, tile).major == Major::k) {
        doubts = split_stages<Major::k>(tile, pass);
      } else {
        doubts = split_stages<Major::mn>(tile, pass);
      }
      return pass != Pass::by_fma &&
             (Stages::any_thread(doubts) || (is_first && share.is_one_chunk()));
    };
    first_pass_.note_last(sum_in_passes(
        first_pass_.of(args_, whole, share), no_sums, supply, [](Pass /*pass*/) {},
        [](bool doubts) { return doubts && Stages::any_thread(false); }));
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
    using Splitter = ColumnSplitter<kMajor>;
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
  FirstPass<Stages> first_pass_;
};

}  // namespace fastgemm::bf16x6
