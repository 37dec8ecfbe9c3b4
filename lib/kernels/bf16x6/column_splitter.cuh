// Reads 32 of a tile's columns, from either layout and at any alignment, and splits them.
#pragma once

#include "kernels/bf16x6/pieces.cuh"
#include "kernels/bf16x6/ring.cuh"

namespace fastgemm::bf16x6 {

// A lane takes one chunk in each of eight K-major columns, or all eight of one MN-major column. It
// does so in two halves, so that one is on its way while the other is split.
template <Major kMajor>
class ColumnSplitter {
  static constexpr bool kByK = kMajor == Major::k;
  static constexpr int kHalfChunks = kChunks / 2;

 public:
  using Half = float[kHalfChunks * kChunkValues];

  // For the tile's columns from 32 * `quarter` on, and its k from `first_l` on.
  FASTGEMM_DEVICE ColumnSplitter(const GemmArgs& args, const Tile& tile, int quarter, int first_l) {
    const Operand& operand = columns_in(args, tile);
    const int row = tile.cols.at(quarter * kWarpSize + lane_index());
    next_ = static_cast<const float*>(operand.data) +
            operand.offset(tile.batch, row, tile.k_begin + first_l);
    ld_ = operand.ld;
    scale_ = power_of_two(scaling_of(args, tile, !tile.swapped, row).lift);
    aligned_ = !ptx::warp_any(reinterpret_cast<std::uintptr_t>(next_) % kChunkBytes != 0);
  }

  // Which of the warp's columns, and which chunk of it, a lane takes in each of its eight turns.
  static constexpr Position taken_by(int lane, int turn) {
    return kByK ? Position{turn * (kWarpSize / kChunks) + lane / kChunks, lane % kChunks}
                : Position{lane, turn};
  }

  // A function from a turn and a piece to the place of this lane's chunk in a stage.
  template <class Stages>
  static FASTGEMM_DEVICE auto offset_in(int quarter) {
    using Layout = typename Stages::Layout;
    const Position mine = taken_by(lane_index(), 0);
    const int start = Layout::offset(quarter * kWarpSize + mine.row, mine.col * kChunkValues);
    return [start](int turn, int piece) {
      // Lines 8 apart have the same swizzle, so few addresses need registers.
      const Position step = taken_by(0, turn);
      return piece * Stages::kPieceBytes + step.row / 8 * 8 * kSwizzleBytes +
             (start ^ Layout::offset(step.row % 8, step.col * kChunkValues));
    };
  }

  FASTGEMM_DEVICE bool is_large(float peak) const {
    return peak * __uint_as_float(ptx::warp_max(__float_as_uint(scale_))) >= kLeastLarge;
  }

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

  // Writes each piece to `place(turn, piece)`. Returns the greatest finite magnitude.
  template <int kHalf, class Place>
  FASTGEMM_DEVICE float write(const Half& values, bool by_fma, Place place) const {
    if (by_fma) {
#pragma unroll
      for (int i = 0; i < 2 * kHalfChunks; ++i) {
        const float* const run = &values[i * kRun];
        memory_as<Run<float, kRun>>(place(kHalf * kHalfChunks + i / 2, i % 2)) = {run[0], run[1],
                                                                                  run[2], run[3]};
      }
      return 0;
    }
    return with_care_for_infinities(values, true, [&](auto may_be_infinite) {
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
          memory_as<Run<std::uint32_t, kRun>>(place(turn, piece)) = {
              pairs[0].at[piece], pairs[1].at[piece], pairs[2].at[piece], pairs[3].at[piece]};
        }
      }
    });
  }

 private:
  static FASTGEMM_DEVICE int column_of(int turn) { return taken_by(lane_index(), turn).row; }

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
  bool aligned_;
};

}  // namespace fastgemm::bf16x6
