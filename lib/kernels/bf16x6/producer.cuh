// The producer warps: each reads 32 of a tile's columns, from either layout and at any alignment,
// and writes their pieces into the ring.
#pragma once

#include "kernels/bf16x6/pieces.cuh"
#include "kernels/bf16x6/ring.cuh"

namespace fastgemm::bf16x6 {

// A lane takes one chunk in each of eight K-major columns, or all eight of one MN-major column. It
// does so in two halves, so that one is on its way while the other is split.
template <class Stages, Major kMajor>
class ColumnSplitter {
  static constexpr int kHalfChunks = kChunks / 2;

 public:
  using Half = float[kHalfChunks * kChunkValues];

  // `column` starts this lane's own column.
  FASTGEMM_DEVICE ColumnSplitter(int warp, const float* column, std::int64_t ld, float scale)
      : next_(column),
        ld_(ld),
        scale_(scale),
        offset_(Stages::Layout::offset(warp * kWarpSize + (kByK ? column_of(0) : lane_index()),
                                       kByK ? lane_index() % kChunks * kChunkValues : 0)),
        aligned_(!ptx::warp_any(reinterpret_cast<std::uintptr_t>(column) % kChunkBytes != 0)) {}

  // From a stage with `left` k from its start on. The second half moves on to the next stage.
  template <int kHalf>
  FASTGEMM_DEVICE void read(Half& values, int left) {
    if constexpr (kByK) {
      read_k_major(values, kHalf, left);
    } else {
      read_mn_major(values, kHalf, left);
    }
    if constexpr (kHalf == 1) next_ += kStageDepth * (kByK ? 1 : ld_);
  }

  // Returns the greatest finite magnitude.
  template <int kHalf>
  FASTGEMM_DEVICE float write(std::byte* stage, const Half& values, bool by_fma) const {
    if (by_fma) {
#pragma unroll
      for (int i = 0; i < 2 * kHalfChunks; ++i) {
        const float* const run = &values[i * kRun];
        memory_as<Run<float, kRun>>(place(stage, kHalf * kHalfChunks + i / 2, i % 2)) = {
            run[0], run[1], run[2], run[3]};
      }
      return 0;
    }
    return with_care_for_infinities(values, [&](auto may_be_infinite) {
#pragma unroll
      for (int i = 0; i < kHalfChunks; ++i) {
        const int turn = kHalf * kHalfChunks + i;
        const float scale = kByK ? ptx::shuffle_from(scale_, column_of(turn)) : scale_;
        PairPieces pairs[kRun];
#pragma unroll
        for (int pair = 0; pair < kRun; ++pair) {
          const float* const first = &values[i * kChunkValues + 2 * pair];
          pairs[pair] = split_pair<may_be_infinite>(first[0], first[1], scale);
        }
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece) {
          memory_as<Run<std::uint32_t, kRun>>(place(stage, turn, piece)) = {
              pairs[0].at[piece], pairs[1].at[piece], pairs[2].at[piece], pairs[3].at[piece]};
        }
      }
    });
  }

 private:
  static constexpr bool kByK = kMajor == Major::k;
  static constexpr int kColumnsPerTurn = kWarpSize / kChunks;

  // Which of the warp's K-major columns a lane takes in each of its eight turns.
  static FASTGEMM_DEVICE int column_of(int turn) {
    return turn * kColumnsPerTurn + lane_index() / kChunks;
  }

  FASTGEMM_DEVICE std::byte* place(std::byte* stage, int turn, int piece) const {
    // Lines 8 apart have the same swizzle, so few addresses need registers.
    const int offset = kByK ? (offset_ ^ Stages::Layout::offset(turn % 2 * kColumnsPerTurn, 0)) +
                                  turn / 2 * 8 * kSwizzleBytes
                            : Stages::Layout::moved(offset_, 0, turn * kChunkValues);
    return stage + piece * Stages::kPieceBytes + offset;
  }

  FASTGEMM_DEVICE void read_k_major(Half& values, int half, int left) const {
    const int l = depth_of(lane_index() % kChunks, 0);
    const auto read = [&](auto load) {
#pragma unroll
      for (int i = 0; i < kHalfChunks; ++i) {
        const float* const first =
            ptx::shuffle_global(next_, column_of(half * kHalfChunks + i)) + l;
#pragma unroll
        for (int value = 0; value < kChunkValues; value += kRun) {
          const Run<float, kRun> run =
              load(first + depth_of(0, value), left - l - depth_of(0, value));
#pragma unroll
          for (int j = 0; j < kRun; ++j) values[i * kChunkValues + value + j] = run.at[j];
        }
      }
    };
    if (aligned_ && left >= kStageDepth) {
      read([](const float* from, int /*valid*/) { return memory_as<Run<float, kRun>>(from); });
    } else {
      read([](const float* from, int valid) { return load_ragged<kRun>(from, valid); });
    }
  }

  FASTGEMM_DEVICE void read_mn_major(Half& values, int half, int left) const {
    const auto read = [&](int valid) {
#pragma unroll
      for (int value = 0; value < kChunkValues; value += kRun) {
        const int first = depth_of(half * kHalfChunks, value);
        const float* from = ptx::opaque_global(next_ + first * ld_);
#pragma unroll
        for (int l = 0; l < kHalfChunks * kRun; ++l, from = ptx::opaque_global(from + ld_))
          values[l / kRun * kChunkValues + value + l % kRun] = first + l < valid ? *from : 0;
      }
    };
    left >= kStageDepth ? read(kStageDepth) : read(left);
  }

  const float* next_;
  std::int64_t ld_;
  float scale_;
  int offset_;
  bool aligned_;
};

template <class TensorCores>
class Producer {
  using Stages = typename TensorCores::Stages;

 public:
  FASTGEMM_DEVICE Producer(const GemmArgs& args, int warp) : args_(args), warp_(warp) {}

  // Takes part in the consumers' votes; see Consumer.
  template <class Finish>
  FASTGEMM_DEVICE void run(const Tile& tile, Finish /*for consumers*/) {
#pragma unroll 1
    for (bool by_fma = false;; by_fma = true) {
      bool large = false;
      if (warp_ * kWarpSize >= tile.cols.count) {
        pass_stages_on(tile);
      } else if ((tile.swapped ? args_.a : args_.b).major == Major::k) {
        large = fill_stages<Major::k>(tile, by_fma);
      } else {
        large = fill_stages<Major::mn>(tile, by_fma);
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

  // Returns whether any finite value may be large.
  template <Major kMajor>
  FASTGEMM_DEVICE bool fill_stages(const Tile& tile, bool by_fma) {
    using Splitter = ColumnSplitter<Stages, kMajor>;
    const Operand& operand = tile.swapped ? args_.a : args_.b;
    const int row = tile.cols.at(warp_ * kWarpSize + lane_index());
    const float scale = power_of_two(lift_of(args_, tile, !tile.swapped, row));
    Splitter splitter(
        warp_,
        static_cast<const float*>(operand.data) + operand.offset(tile.batch, row, tile.k_begin),
        operand.ld, scale);
    typename Splitter::Half first;
    typename Splitter::Half second;
    float peak = 0;
    splitter.template read<0>(first, tile.k_count);
#pragma unroll 1
    for (int left = tile.k_count; left > 0; left -= kStageDepth) {
      // The fence waits for all reads, so these come after it.
      splitter.template read<1>(second, left);
      ring_.wait_until_empty();
      peak = fmaxf(peak, splitter.template write<0>(ring_.stage(), first, by_fma));
      if (left > kStageDepth) splitter.template read<0>(first, left - kStageDepth);
      peak = fmaxf(peak, splitter.template write<1>(ring_.stage(), second, by_fma));
      TensorCores::fence_writes();
      ring_.publish();
    }
    return peak * __uint_as_float(ptx::warp_max(__float_as_uint(scale))) >= kLeastLarge;
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
};

}  // namespace fastgemm::bf16x6
