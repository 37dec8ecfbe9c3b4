// The mma.sync family: the multistage kernel over swizzled tiles, ldmatrix and 16 x 8 products.
//
// A warp holds its sums as strips of 16 rows. For the f16x3 format a step reads both halves of its
// values, and sums their three products apart from the running sum; f16x3/arithmetic.cuh says why.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/multistage.cuh"
#include "kernels/f16x3/choice.cuh"
#include "kernels/f16x3/guard.cuh"
#include "kernels/mma/fragment_reader.cuh"
#include "kernels/mma/rows.h"

namespace fastgemm {

template <class Config>
class MmaWarpTile {
  using T = typename Config::Input;
  using ReaderA = FragmentReader<T, Side::a, Config::kMajorA, Config::kTileM, Config::kTileK>;
  using ReaderB = FragmentReader<T, Side::b, Config::kMajorB, Config::kTileN, Config::kTileK>;
  static constexpr bool kF16x3 = Config::kFormat == Format::f16x3;
  static constexpr int kParts = kF16x3 ? 2 : 1;
  static constexpr int kHigh = 0;
  static constexpr int kLow = kParts - 1;
  static constexpr int kStepDepth = 32 / sizeof(T);
  static constexpr int kStrips = Config::kWarpM / 16;
  static constexpr int kColumnPairs = Config::kWarpN / 16;
  static constexpr int kSums = kStrips * Config::kWarpN / 2;
  static constexpr int kTilesPerChunk = 16;

 public:
  using LayoutA = typename ReaderA::Layout;
  using LayoutB = typename ReaderB::Layout;
  static constexpr int kBytesA = ReaderA::kBytes;
  static constexpr int kBytesB = ReaderB::kBytes;
  static constexpr int kSteps = Config::kTileK / kParts / kStepDepth;

  struct Fragments {
    std::uint32_t a[kStrips][kParts][4];
    std::uint32_t b[kColumnPairs][kParts][4];
  };

  FASTGEMM_DEVICE void read(Fragments& to, const std::byte* a, const std::byte* b, int step) const {
    read_operand(to.a, a_reader_, a, step * kStepDepth);
    read_operand(to.b, b_reader_, b, step * kStepDepth);
  }

  FASTGEMM_DEVICE void multiply(Fragments& from) {
    if constexpr (Config::kFormat == Format::tf32) {
      round_to_tf32(from.a);
      round_to_tf32(from.b);
    }
#pragma unroll
    for (int j = 0; j < 2 * kColumnPairs; ++j) {
#pragma unroll
      for (int turn = 0; turn < kStrips; ++turn) {
        const int i = j % 2 == 0 ? turn : kStrips - 1 - turn;  // so that a fragment of A is reused
        const auto add_product = [&](float* sum, int a_part, int b_part) {
          const std::uint32_t* const b = &from.b[j / 2][b_part][j % 2 * 2];
          ptx::mma<T>(sum, from.a[i][a_part], b[0], b[1]);
        };
        if constexpr (kF16x3) {
          float step_sum[4] = {};
          add_product(step_sum, kLow, kHigh);
          add_product(step_sum, kHigh, kLow);
          add_product(step_sum, kHigh, kHigh);
#pragma unroll
          for (int each = 0; each < 4; ++each) sums_[i][4 * j + each] += step_sum[each];
        } else {
          add_product(&sums_[i][4 * j], kHigh, kHigh);
        }
      }
    }
  }

  // Leaves a tile that needs the full range to the repair.
  static FASTGEMM_DEVICE bool declines(const GemmArgs& args, const Work& work) {
    if (choose_products<Config::kTileM, Config::kTileN>(args, work, work.row) != Products::none)
      return false;
    mark_tile<Config::kTileM, Config::kTileN, Config::kThreads>(args, work, thread_index());
    return true;
  }

  FASTGEMM_DEVICE void end_tile(LongSum<kSums>& totals) {
    totals.after_term(memory_as<float[kSums]>(sums_), ++tiles_, kTilesPerChunk);
  }
  FASTGEMM_DEVICE void add_totals(LongSum<kSums>& totals) {
    totals.finish(memory_as<float[kSums]>(sums_), tiles_, kTilesPerChunk);
  }

  FASTGEMM_DEVICE void store(const GemmArgs& args, const Work& work) {
    const Target at{work.layer, work.row + corner_.row, work.col + corner_.col};
    std::conditional_t<kF16x3, KeepUnmarked, KeepAll> keep;
    if constexpr (kF16x3) {
#pragma unroll
      for (int i = 0; i < kStrips; ++i) {
        const StripGuard<Config::kWarpN / 2> guard(args, work, {corner_.row + 16 * i, corner_.col},
                                                   0);
        keep.all &= !guard.resolve_all(sums_[i], sums_[i]);
      }
    }
    std::byte* const patch = ptx::shared_memory() + thread_index() / kWarpSize * kPatchBytes;
    if constexpr (sizeof(typename Config::CallerType) == 2 && Config::kWarpN == kColsOf16BitPatch) {
      if (is_plain_tile<T>(args.out, at, Config::kWarpM, Config::kWarpN))
        return store_16_bit(args.out, patch, at);
    }
    store_warp_tile<typename Config::CallerType, Config::kWarpM, Config::kWarpN>(
        args.out, patch, at,
        [&](int down, int across) { write_accumulator_patch<ReaderA>(patch, sums_[down], across); },
        keep);
  }

 private:
  static constexpr int kColsOf16BitPatch = 2 * kPatchCols;

  // Rounded before they pass through shared memory, 16-bit results take half the time there, and
  // leave it in whole cache lines.
  FASTGEMM_DEVICE void store_16_bit(const Epilogue& out, std::byte* patch, Target at) const {
    using Layout = SwizzledLayout<sizeof(T), kPatchRows>;
    using Four = Run<std::uint32_t, 2>;
    const Position mine{lane_index() / 16, lane_index() % 16 * 4};
    T* const first =
        static_cast<T*>(out.c.data) + out.c.offset(at.layer, at.row + mine.row, at.col + mine.col);
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
#pragma unroll
      for (int i = 0; i < Config::kWarpN / 2; i += 2) {
        const Position held = accumulator_position(lane_index(), i);
        memory_as<std::uint32_t>(patch + Layout::offset(held.row, held.col)) =
            ptx::pack_pair<T>(out.transform(sums_[strip][i]), out.transform(sums_[strip][i + 1]));
      }
      __syncwarp();
      Four runs[kPatchRows / 2];
#pragma unroll
      for (int i = 0; i < kPatchRows / 2; ++i)
        runs[i] = memory_as<Four>(patch + Layout::offset(mine.row + 2 * i, mine.col));
      __syncwarp();
#pragma unroll
      for (int i = 0; i < kPatchRows / 2; ++i)
        memory_as<Four>(first + (strip * kPatchRows + 2 * i) * out.c.ld) = runs[i];
    }
  }

  template <class Reader, int kCount>
  static FASTGEMM_DEVICE void read_operand(std::uint32_t (&to)[kCount][kParts][4],
                                           const Reader& reader, const std::byte* tile, int l) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        reader.read(to[i][part], tile, 16 * i, l + part * Config::kTileK / 2);
      }
    }
  }

  template <int kCount>
  static FASTGEMM_DEVICE void round_to_tf32(std::uint32_t (&fragments)[kCount][kParts][4]) {
#pragma unroll
    for (int i = 0; i < 4 * kCount; ++i) {
      fragments[i / 4][0][i % 4] = ptx::round_to_tf32(fragments[i / 4][0][i % 4]);
    }
  }

  Position corner_ = Config::warp_corner(thread_index() / kWarpSize);
  ReaderA a_reader_{corner_.row};
  ReaderB b_reader_{corner_.col};
  int tiles_ = 0;
  float sums_[kStrips][Config::kWarpN / 2] = {};
};

// To the loaders, split operands are FP16 matrices with rows twice as long.
template <class Config>
struct InHalves : Config {
  static constexpr int kTileK = 2 * Config::kTileK;
};

template <>
template <Format kFormat, Style kStyle>
void Launchers<Family::mma>::run(const KernelSpec& spec, const Queue& queue,
                                 const GemmArgs& gemm_args) {
  with_config<MmaRows, Family::mma, kFormat, kStyle>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        if constexpr (kFormat == Format::f16x3) {
          GemmArgs halves = gemm_args;
          halves.k = static_cast<int>(gemm_args.a.ld);
          halves.k_per_slice *= 2;
          launch_multistage<InHalves<Config>, MmaWarpTile<InHalves<Config>>>(queue, halves);
        } else {
          launch_multistage<Config, MmaWarpTile<Config>>(queue, gemm_args);
        }
      });
}

}  // namespace fastgemm
