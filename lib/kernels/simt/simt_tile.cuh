// A tile of C by FP32 FMA, for any input type, layout and alignment.
//
// Each thread keeps a grid of 4 x 4 squares of sums in registers, and for every k adds the outer
// product of a few values of A and B. Tiles of A and B pass through registers, where they are
// widened and transposed, into one of two buffers in shared memory. So three things overlap: the
// next tile's loads from global memory, the next k's loads from shared memory, and this k's FMAs.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/long_sum.cuh"
#include "kernels/common/tile_loader.cuh"

namespace fastgemm {

// Moves one operand from global memory, through shared memory, to a thread's registers.
template <class Config, Major kMajor, int kRows>
class SimtOperand {
 public:
  using Layout = SkewedLayout<kRows, Config::kTileK>;

  FASTGEMM_DEVICE SimtOperand(const Operand& operand, const Work& work, int first_row, int rows)
      : loader_(operand, work, first_row, rows) {}

  FASTGEMM_DEVICE bool has_whole_runs() const { return loader_.has_whole_runs(); }
  FASTGEMM_DEVICE void fetch_whole_runs() { loader_.fetch_whole_runs(runs_); }
  FASTGEMM_DEVICE void fetch_elements() { loader_.fetch_elements(runs_); }

  FASTGEMM_DEVICE void write(float* tile) const {
#pragma unroll
    for (int pass = 0; pass < Loader::kPasses; ++pass) {
      Run<float, 4> wide;
#pragma unroll
      for (int i = 0; i < 4; ++i) wide.at[i] = ptx::to_float(runs_[pass].at[i]);
      if constexpr (kMajor == Major::mn) {
        memory_as<Run<float, 4>>(tile + Layout::index(Loader::line(pass), Loader::along())) = wide;
      } else {
        float* const first = tile + Layout::index(Loader::along(), Loader::line(pass));
#pragma unroll
        for (int i = 0; i < 4; ++i) first[Layout::index(i, 0)] = wide.at[i];
      }
    }
  }

  // The thread's values at depth `l`: runs of four, `repeat` rows apart, from `first` on.
  template <int kCount>
  static FASTGEMM_DEVICE void read(float (&values)[kCount], const float* first, int l, int repeat) {
#pragma unroll
    for (int i = 0; i < kCount; i += kSimtSquare) {
      const auto run = memory_as<Run<float, 4>>(first + Layout::index(l, i / kSimtSquare * repeat));
#pragma unroll
      for (int j = 0; j < kSimtSquare; ++j) values[i + j] = run.at[j];
    }
  }

 private:
  using Loader =
      TileLoader<typename Config::Input, kMajor, kRows, Config::kTileK, Config::kThreads, 4>;
  Loader loader_;
  typename Loader::Runs runs_ = {};
};

// Says whether a row of the tile has a term at some k of the work.
struct EveryTerm {
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*l*/) const { return true; }
};

template <class Config>
class SimtTile {
  using OperandA = SimtOperand<Config, Config::kMajorA, Config::kTileM>;
  using OperandB = SimtOperand<Config, Config::kMajorB, Config::kTileN>;
  static constexpr int kRows = Config::kWarpM / kSimtRepeat.row * kSimtSquare;
  static constexpr int kCols = Config::kWarpN / kSimtRepeat.col * kSimtSquare;
  static constexpr int kBufferFloats = OperandA::Layout::kFloats + OperandB::Layout::kFloats;

 public:
  static constexpr int kSharedBytes =
      greatest<int>(2 * kBufferFloats * sizeof(float), Config::kWarps* kPatchBytes);

  template <class HasTerm = EveryTerm>
  FASTGEMM_DEVICE void multiply(const GemmArgs& args, const Work& work, HasTerm has_term = {}) {
    OperandA a(args.a, work, work.row, args.out.m);
    OperandB b(args.b, work, work.col, args.out.n);
    auto* const buffers = reinterpret_cast<float*>(ptx::shared_memory());
    const Position corner = Config::warp_corner(thread_index() / kWarpSize);
    const Position square = simt_first_square(lane_index());
    const float* const my_a = buffers + corner.row + square.row;
    const float* const my_b = buffers + OperandA::Layout::kFloats + corner.col + square.col;

    int buffer = 0;
    int done = 0;
    float a_values[2][kRows];
    float b_values[2][kCols];
    // One branch for both: after a branch of its own, B's loads would wait until A's had landed.
    const auto fetch_tiles = [&] {
      if (a.has_whole_runs() && b.has_whole_runs()) {
        a.fetch_whole_runs();
        b.fetch_whole_runs();
      } else {
        a.fetch_elements();
        b.fetch_elements();
      }
    };
    const auto publish_tiles = [&] {
      a.write(buffers + buffer);
      b.write(buffers + buffer + OperandA::Layout::kFloats);
      __syncthreads();
    };
    const auto read_values = [&](int l) {
      OperandA::read(a_values[l % 2], my_a + buffer, l, kPatchRows);
      OperandB::read(b_values[l % 2], my_b + buffer, l, kPatchCols);
    };
    // Multiplies the next `count` k, a whole number of tiles unless the slice ends.
    const auto multiply_chunk = [&](int count) {
#pragma unroll 1
      for (; count > 0; count -= Config::kTileK, done += Config::kTileK) {
        fetch_tiles();
#pragma unroll
        for (int l = 0; l < Config::kTileK; ++l) {
          if (l == Config::kTileK - 1) {
            buffer = kBufferFloats - buffer;
            publish_tiles();
          }
          read_values((l + 1) % Config::kTileK);
          add_outer_product(a_values[l % 2], b_values[l % 2], [&](int down) {
            return has_term(corner.row + square.row + down, done + l);
          });
        }
      }
    };

    fetch_tiles();
    publish_tiles();
    read_values(0);

    sum_in_chunks(sums_, work.k_count, chunk_for(args, work), multiply_chunk);
    __syncthreads();  // the buffers become the warps' patches
  }

  // Calls `body(place in the tile, sum)` for this thread's sums, in a real loop.
  template <class Body>
  FASTGEMM_DEVICE void for_each_sum(Body body) const {
    const Position corner = Config::warp_corner(thread_index() / kWarpSize);
    const Position square = simt_first_square(lane_index());
    InMemory<float[kRows * kCols]> storage;
    float* const sums = storage.get();
#pragma unroll
    for (int i = 0; i < kRows * kCols; ++i) sums[i] = sums_[i];
#pragma unroll 1
    for (int i = 0; i < kRows * kCols; ++i) {
      body(Position{corner.row + square.row + spread(i / kCols, kPatchRows),
                    corner.col + square.col + spread(i % kCols, kPatchCols)},
           sums[i]);
    }
  }

  FASTGEMM_DEVICE void store(const Epilogue& out, const Work& work) const {
    static_assert(kSimtRepeat.row == kPatchRows && kSimtRepeat.col == kPatchCols);
    const int warp = thread_index() / kWarpSize;
    const Position corner = Config::warp_corner(warp);
    const Position square = simt_first_square(lane_index());
    std::byte* const patch = ptx::shared_memory() + warp * kPatchBytes;
    const auto write_patch = [&](int down, int across) {
#pragma unroll
      for (int i = 0; i < kSimtSquare; ++i) {
        const float* const run = &sums_[(down * kSimtSquare + i) * kCols + across * kSimtSquare];
        memory_as<Run<float, 4>>(patch + WidePatch::offset(square.row + i, square.col)) = {
            run[0], run[1], run[2], run[3]};
      }
    };
    store_warp_tile<typename Config::CallerType, Config::kWarpM, Config::kWarpN>(
        out, patch, {work.layer, work.row + corner.row, work.col + corner.col}, write_patch);
  }

 private:
  // How far a thread's row or column `i` lies from its first.
  static constexpr int spread(int i, int repeat) {
    return i / kSimtSquare * repeat + i % kSimtSquare;
  }

  // Rows run in alternate directions, so that each FMA shares an operand with the one before it.
  template <class HasTerm>
  FASTGEMM_DEVICE void add_outer_product(const float (&a)[kRows], const float (&b)[kCols],
                                         HasTerm has_term) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const bool counts = has_term(spread(i, kPatchRows));
#pragma unroll
      for (int step = 0; step < kCols; ++step) {
        const int j = i % 2 == 0 ? step : kCols - 1 - step;
        float& sum = sums_[i * kCols + j];
        sum = counts ? fmaf(a[i], b[j], sum) : sum;
      }
    }
  }

  // The plan's length, spelled as constants. With an unknown one the main loop is up to 9% slower.
  static FASTGEMM_DEVICE int chunk_for(const GemmArgs& args, const Work& work) {
    const int length = args.tuning.sum_length;
    if (length == 0) return work.k_count;
    if (length == 256) return 256;
    return kRows * kCols > kMostTotalsInRegisters || length == 64 ? 64 : 32;
  }

  float sums_[kRows * kCols];
};

}  // namespace fastgemm
