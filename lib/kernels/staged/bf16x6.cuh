// What the staged kernels for FP32 as six BF16 products have in common. A block splits each value
// once, as it puts it in shared memory.
#pragma once

#include "kernels/staged/staged_gemm.cuh"

namespace fastgemm {

// For the pass by FMA. Each lane sums its own elements.
template <class Config>
struct UnsplitWarp : PutsUnchanged {
  using Layout = PaddedLayout<sizeof(float), kSquareSide, 4>;
  static constexpr int kSquareBytes = Layout::offset(kSquareSide, 0);

  template <Major kMajor>
  static FASTGEMM_DEVICE float value_at(WarpRows<kMajor> rows, int down, int l) {
    const int row = (rows.row + down) % kSquareSide;
    return memory_as<float>(rows.square + (rows.row + down) / kSquareSide * kSquareBytes +
                            (kMajor == Major::k ? Layout::offset(row, l) : Layout::offset(l, row)));
  }

  template <class RowsOfA, class RowsOfB>
  static FASTGEMM_DEVICE void multiply(RowsOfA a, RowsOfB b, int first_l, WarpSums<Config>& sums) {
#pragma unroll
    for (int strip = 0; strip < Config::kWarpM / 16; ++strip) {
      float parts[Config::kWarpN / 2] = {};
#pragma unroll 1
      for (int l = first_l; l < first_l + kStagedStep; ++l) {
#pragma unroll
        for (int i = 0; i < Config::kWarpN / 2; ++i) {
          const Position mine = accumulator_position(lane_index(), i);
          parts[i] =
              fmaf(value_at(a, 16 * strip + mine.row, l), value_at(b, mine.col, l), parts[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < Config::kWarpN / 2; ++i) sums[strip][i] += parts[i];
    }
  }
};

// All of a Warp but its `multiply`. The high pieces of all squares come first, and so on.
template <class Config, class Splitter>
struct SplitSquares : Splitter {
  using Splitter::Splitter;
  using ByFma = UnsplitWarp<Config>;
  using Layout = SwizzledLayout<sizeof(BFloat16), kSquareSide>;
  static constexpr int kSquareBytes = kSquareSide * kSwizzleBytes;
  static constexpr int kPieceBytes = (Config::kTileM + Config::kTileN) * kSwizzleBytes;
  static_assert(bf16x6::kPieces * kPieceBytes <= Config::kSharedLimit);

  template <class Loader, class ForEachRun>
  FASTGEMM_DEVICE void put(const Loader& loader, bool is_a, ForEachRun for_each_run) {
    this->split_all(loader.values(), is_a, [&](auto split) {
      for_each_run([&](std::byte* to, const Run<float, 4>& run) {
        const bf16x6::PairPieces first = split(run.at[0], run.at[1]);
        const bf16x6::PairPieces second = split(run.at[2], run.at[3]);
#pragma unroll
        for (int piece = 0; piece < bf16x6::kPieces; ++piece) {
          memory_as<Run<std::uint32_t, 2>>(to + piece * kPieceBytes) = {first.at[piece],
                                                                        second.at[piece]};
        }
      });
    });
  }
};

}  // namespace fastgemm
