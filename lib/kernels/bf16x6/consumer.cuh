// The consumer warps: each sums a strip of 16 of a tile's rows, and no wider than it must.
//
// After each pass over a tile the block votes on whether it has doubts, and if so, on whether a sum
// needs another; see passes.cuh.
#pragma once

#include "kernels/bf16x6/fma_strip.cuh"
#include "kernels/bf16x6/panel.cuh"
#include "kernels/bf16x6/strip_reader.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/common/long_sum.cuh"

namespace fastgemm::bf16x6 {

// A strip's pieces for one stage, as mma.sync and wgmma take them.
using Fragments = std::uint32_t[kPieces][kSteps][4];

template <class TensorCores, bool kRepairs>
class Consumer {
  using Stages = typename TensorCores::Stages;

 public:
  FASTGEMM_DEVICE Consumer(const GemmArgs& args, int warp, bool lowers)
      : args_(args), warp_(warp), lowers_(lowers) {
    ring_.release_all();
  }

  // Ends by calling `finish(warp, sums)`, with the sums as place_of_sum lays them out.
  template <class Share, class Finish>
  FASTGEMM_DEVICE void run(const Tile& tile, const Share& share, Panel /*for producers*/,
                           Finish finish) {
    run_with<TensorCores::kTileCols>(tile, share, finish);
  }

 private:
  template <int kCols, class Share, class Finish>
  FASTGEMM_DEVICE void run_with(const Tile& tile, const Share& share, Finish finish) {
    if constexpr (kCols > kPatchCols) {
      if (tile.cols.count <= kCols / 2) return run_with<kCols / 2>(tile, share, finish);
    }
    float sums[kCols / 2] = {};  // left unset, their registers would count as always in use
    bool has_totals = true;
    const auto any_sum = [&](bool counts, auto test) {
      return Stages::any_thread(counts && has_any(tile, sums, test));
    };
    bool needs_passes = lowers_;
    if (__builtin_expect(!needs_passes, 1)) {
      bool doubts = Stages::any_thread(
          sum_pieces(share.part_of(tile), Pass::lifted, share.stages_per_chunk(), sums));
      const bool may_overflow = doubts || share.is_one_chunk();
      has_totals = !share.is_one_chunk() ||
                   (has_rows(tile) && share.template add_up<Pass::lifted>(warp_, sums, doubts));
      needs_passes =
          may_overflow && any_sum(has_totals && doubts, [](float sum) { return !is_finite(sum); });
      unscale(tile, Pass::lifted, sums);
    }
    if (__builtin_expect(needs_passes, 0)) {
      const auto multiply = [&](Pass pass) {
        if (pass == Pass::by_fma) {
          sum_by_fma(tile, share.stages_per_chunk(), sums);
          return false;
        }
        const bool is_shared = lowers_ && pass == Pass::lowered && share.is_one_chunk();
        bool doubts = Stages::any_thread(sum_pieces(is_shared ? share.part_of(tile) : tile, pass,
                                                    share.stages_per_chunk(), sums));
        if (is_shared)
          has_totals = has_rows(tile) && share.template add_up<Pass::lowered>(warp_, sums, doubts);
        return doubts || is_shared;  // since other blocks' doubts reach only some of our warps
      };
      const Pass last = sum_in_passes(
          sums, !lowers_, multiply, [&](Pass pass) { unscale(tile, pass, sums); },
          [&] { return any_sum(has_totals, [](float sum) { return is_nan(sum); }); });
      if (!share.is_one_chunk()) lowers_ = last == Pass::lowered;
    }
    if (has_totals) finish(warp_, sums);
  }

  FASTGEMM_DEVICE bool has_rows(const Tile& tile) const {
    return warp_ * kStripRows < tile.rows.count;
  }

  FASTGEMM_DEVICE Scaling scaling_of_row(const Tile& tile, Pass pass, int half) const {
    return scaling_of<kRepairs>(args_, tile, pass, tile.swapped,
                                tile.rows.at(place_of_sum(warp_, 2 * half).row));
  }

  // `multiply(rows, parts)` waits for the next stage, and sets `parts` to its product.
  template <int kCount, class Multiply>
  FASTGEMM_DEVICE void sum_stages(const Tile& tile, int stages_per_chunk, float (&sums)[kCount],
                                  Multiply multiply) {
    StripReader rows(Stages::buffers_of(warp_), rows_in(args_, tile), tile, warp_,
                     has_rows(tile) ? tile.k_count : 0);
    float parts[kCount] = {};
    sum_in_chunks(sums, ceil_div(tile.k_count, kStageDepth), stages_per_chunk, [&](int stages) {
#pragma unroll 1
      for (; stages > 0; --stages) {
        ring_.request_stage();
        rows.wait();
        multiply(rows, parts);
        ring_.release();
#pragma unroll
        for (int i = 0; i < kCount; ++i) sums[i] += parts[i];
      }
    });
  }

  // Returns whether any finite value may be large, or was too small.
  template <int kCount>
  FASTGEMM_DEVICE bool sum_pieces(const Tile& tile, Pass pass, int stages_per_chunk,
                                  float (&sums)[kCount]) {
    const Scaling scalings[2] = {scaling_of_row(tile, pass, 0), scaling_of_row(tile, pass, 1)};
    const float scales[2] = {power_of_two(scalings[0].lift), power_of_two(scalings[1].lift)};
    const bool care = !kRepairs || ptx::warp_any(scalings[0].needs_care || scalings[1].needs_care);
    bool has_doubts = false;
    sum_stages(tile, stages_per_chunk, sums, [&](StripReader& rows, float(&parts)[kCount]) {
      Fragments fragments;
      rows.with_layout([&](auto major) {
        const float peak = split_stage<major>(rows, pass, scales, care, fragments);
        has_doubts |= peak * fmaxf(scales[0], scales[1]) >= kLeastLarge;
      });
      ring_.wait_until_full(warp_);
      TensorCores::multiply(parts, fragments, ring_.stage(), warp_, tile.swapped,
                            [&] { rows.fetch(); });
    });
    return has_rows(tile) && has_doubts;
  }

  template <Major kMajor>
  static FASTGEMM_DEVICE float split_stage(const StripReader& rows, Pass pass,
                                           const float (&scales)[2], bool care,
                                           Fragments& fragments) {
    float values[4 * kVectors];
#pragma unroll
    for (int vector = 0; vector < kVectors; ++vector) {
      const StripReader::Square square = rows.read<kMajor>(vector);
#pragma unroll
      for (int i = 0; i < 4; ++i) values[4 * vector + i] = square.at[i / 2][i % 2];
    }
    return split_with_care(values, pass, care, [&](auto split) {
#pragma unroll
      for (int pair = 0; pair < 2 * kVectors; ++pair) {
        const PairPieces pieces = split(values[2 * pair], values[2 * pair + 1], scales[pair % 2]);
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece)
          fragments[piece][pair / 4][pair % 4] = pieces.at[piece];
      }
    });
  }

  template <int kCount, class Test>
  FASTGEMM_DEVICE bool has_any(const Tile& tile, const float (&sums)[kCount], Test test) const {
    bool found = false;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const Position at = place_of_sum(warp_, i);
      found |= at.row < tile.rows.count && at.col < tile.cols.count && test(sums[i]);
    }
    return found;
  }

  template <int kCount>
  FASTGEMM_DEVICE void sum_by_fma(const Tile& tile, int stages_per_chunk, float (&sums)[kCount]) {
    sum_stages(tile, stages_per_chunk, sums, [&](StripReader& rows, float(&parts)[kCount]) {
      ring_.wait_until_full(warp_);
      FmaStrip::multiply<Stages>(parts, rows, ring_.stage());
      rows.fetch();
    });
    FmaStrip::rearrange(sums);
  }

  template <int kCount>
  FASTGEMM_DEVICE void unscale(const Tile& tile, Pass pass, float (&sums)[kCount]) const {
    if (!kRepairs || pass == Pass::lowered ||
        (args_.guard.a.rows == nullptr && args_.guard.b.rows == nullptr))
      return unscale_evenly(pass, sums);
    const float of_rows[2] = {power_of_two(-scaling_of_row(tile, pass, 0).lift),
                              power_of_two(-scaling_of_row(tile, pass, 1).lift)};
    float of_cols[kCount / kSumsPerPatch];
#pragma unroll
    for (int patch = 0; patch < kCount / kSumsPerPatch; ++patch) {
      const int col = tile.cols.at(patch * kPatchCols + lane_index());
      of_cols[patch] =
          power_of_two(-scaling_of<kRepairs>(args_, tile, pass, !tile.swapped, col).lift);
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (accumulator_position(0, i).row != 0) continue;
      const float of_col =
          ptx::shuffle_from(of_cols[i / kSumsPerPatch], place_of_sum(0, i % kSumsPerPatch).col);
      sums[i] *= of_rows[0] * of_col;
      sums[i + 2] *= of_rows[1] * of_col;
    }
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
  // Whether to skip the quick pass. Neighbouring tiles have much the same data, but blocks that
  // share tiles must agree, and so keep to the first guess.
  bool lowers_;
};

}  // namespace fastgemm::bf16x6
