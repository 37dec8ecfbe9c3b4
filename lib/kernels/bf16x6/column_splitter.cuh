// Reads 32 of a tile's columns into one warp, a stage at a time, from
// either layout and at any alignment, and splits them.
#pragma once

#include "kernels/bf16x6/pieces.cuh"
#include "kernels/bf16x6/ring.cuh"

namespace fastgemm::bf16x6 {

// In eight turns, a lane takes one vector of eight K-major columns, or all of one MN-major column.
template <Major kMajor, bool kRepairs>
class ColumnSplitter {
 public:
  using Values = float[kVectors * kVectorValues];

  FASTGEMM_DEVICE ColumnSplitter(const GemmArgs& args, const Tile& tile, Pass pass, int quarter)
      : pass_(pass) {
    const Operand& operand = columns_in(args, tile);
    const int row = tile.cols.at(quarter * kWarpSize + lane_index());
    column_ = start_of<const float>(operand, tile.batch) + operand.offset(0, row, tile.k_begin);
    ld_ = operand.ld;
    scale_ = power_of_two(scaling_of<kRepairs>(args, tile, pass, !tile.swapped, row).lift);
    aligned_ = !ptx::warp_any(reinterpret_cast<std::uintptr_t>(column_) % kVectorBytes != 0);
  }

  // The stage that starts at `l`. What lies past `k_count` is zero.
  FASTGEMM_DEVICE void read(Values& values, int l, int k_count) const {
    if constexpr (kByK) {
      read_k_major(values, column_ + l, k_count - l);
    } else {
      read_mn_major(values, column_ + l * ld_, k_count - l);
    }
  }

  // Writes each piece to `place(turn, piece)`. Returns what split_with_care does.
  template <class Place>
  FASTGEMM_DEVICE float write(const Values& values, Place place) const {
    if (pass_ == Pass::by_fma) {
#pragma unroll
      for (int i = 0; i < 2 * kVectors; ++i) {
        const float* const run = &values[i * kRun];
        memory_as<Run<float, kRun>>(place(i / 2, i % 2)) = {run[0], run[1], run[2], run[3]};
      }
      return 0;
    }
    // Always true. Without a branch, the compiler looks at the values as soon as they are asked
    // for, and the warp is late for the stages that it skips.
    const bool care = column_ != nullptr;
    return split_with_care(values, pass_, care, [&](auto split) {
#pragma unroll
      for (int turn = 0; turn < kVectors; ++turn) {
        const float scale = kByK && kRepairs ? ptx::shuffle_from(scale_, column_of(turn)) : scale_;
        PairPieces pairs[kRun];
#pragma unroll
        for (int pair = 0; pair < kRun; ++pair) {
          const float* const first = &values[turn * kVectorValues + 2 * pair];
          pairs[pair] = split(first[0], first[1], scale);
        }
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece) {
          memory_as<Run<std::uint32_t, kRun>>(place(turn, piece)) = {
              pairs[0].at[piece], pairs[1].at[piece], pairs[2].at[piece], pairs[3].at[piece]};
        }
      }
    });
  }

  // A function from a turn and a piece to the offset of this lane's vector in a stage.
  template <class Stages>
  static FASTGEMM_DEVICE auto offset_in(int quarter) {
    using Layout = typename Stages::Layout;
    const Position mine = taken_by(lane_index(), 0);
    const int start = Layout::offset(quarter * kWarpSize + mine.row, mine.col * kVectorValues);
    return [start](int turn, int piece) {
      // Lines 8 apart have the same swizzle, so few addresses need registers.
      const Position step = taken_by(0, turn);
      return piece * Stages::kPieceBytes + step.row / 8 * 8 * kSwizzleBytes +
             (start ^ Layout::offset(step.row % 8, step.col * kVectorValues));
    };
  }

  FASTGEMM_DEVICE bool is_large(float peak) const {
    return peak * __uint_as_float(ptx::warp_max(__float_as_uint(scale_))) >= kLeastLarge;
  }

 private:
  static constexpr bool kByK = kMajor == Major::k;

  // Which of the warp's columns, and which vector of it.
  static constexpr Position taken_by(int lane, int turn) {
    return kByK ? Position{turn * (kWarpSize / kVectors) + lane / kVectors, lane % kVectors}
                : Position{lane, turn};
  }
  static FASTGEMM_DEVICE int column_of(int turn) { return taken_by(lane_index(), turn).row; }

  FASTGEMM_DEVICE void read_k_major(Values& values, const float* start, int left) const {
    const int l = depth_of(lane_index() % kVectors, 0);
    const auto read = [&](auto load) {
#pragma unroll
      for (int turn = 0; turn < kVectors; ++turn) {
        const float* const first = ptx::shuffle_global(start, column_of(turn)) + l;
#pragma unroll
        for (int value = 0; value < kVectorValues; value += kRun) {
          const Run<float, kRun> run =
              load(first + depth_of(0, value), left - l - depth_of(0, value));
#pragma unroll
          for (int i = 0; i < kRun; ++i) values[turn * kVectorValues + value + i] = run.at[i];
        }
      }
    };
    if (aligned_ && (left >= kStageDepth || left % kRun == 0)) {
      read([](const float* from, int valid) {
        return valid > 0 ? memory_as<Run<float, kRun>>(from) : Run<float, kRun>{};
      });
    } else {
      read([](const float* from, int valid) { return load_ragged<kRun>(from, valid); });
    }
  }

  FASTGEMM_DEVICE void read_mn_major(Values& values, const float* start, int left) const {
    const auto read = [&](int valid) {
      const float* from = ptx::opaque_global(start);
#pragma unroll
      for (int l = 0; l < kStageDepth; ++l, from = ptx::opaque_global(from + ld_)) {
        const int run = l / kRun;
        values[run % kVectors * kVectorValues + run / kVectors * kRun + l % kRun] =
            l < valid ? *from : 0;
      }
    };
    left >= kStageDepth ? read(kStageDepth) : read(left);
  }

  Pass pass_;
  const float* column_;  // this lane's own
  std::int64_t ld_;
  float scale_;
  bool aligned_;
};

}  // namespace fastgemm::bf16x6
