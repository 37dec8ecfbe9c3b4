// The producer warps: each reads 32 of a tile's rows or columns, from either layout and at any
// alignment, and writes their pieces into the ring.
//
// The order of k within a stage is free, as long as both operands agree. Chunk c holds four k from
// 4c on and four from 32 + 4c on, so that eight lanes read a whole cache line of a K-major row.
#pragma once

#include "kernels/bf16x6/pieces.cuh"

namespace fastgemm::bf16x6 {

template <class TensorCores>
class Producer {
  using Stages = Ring<TensorCores::kTileCols>;
  using Layout = typename Stages::Layout;
  // What a lane holds of a stage: a chunk of each of 8 K-major rows, or all of one MN-major row.
  static constexpr int kChunks = kStageDepth / kChunkValues;
  using Values = float[kChunks][kChunkValues];
  static constexpr int kRun = kChunkValues / 2;

 public:
  FASTGEMM_DEVICE Producer(const GemmArgs& args, int stages, int warp)
      : args_(args), ring_(stages), warp_(warp) {}

  template <class Finish>
  FASTGEMM_DEVICE void run(const Tile& tile, Finish /*for consumers*/) {
    const bool of_cols = warp_ * kWarpSize >= kTileRows;
    const RowSet set = of_cols ? tile.cols : tile.rows;
    const bool of_b = of_cols != tile.swapped;
    const Operand& operand = of_b ? args_.b : args_.a;
    const int first = warp_ * kWarpSize % kTileRows;
    const int row = set.at(first + lane_index());
    const Source source{
        static_cast<const float*>(operand.data) + operand.offset(tile.batch, row, tile.k_begin),
        operand.ld, power_of_two(lift_of(args_, tile, of_b, row)), first < set.count};
#pragma unroll 1
    for (bool by_fma = false;; by_fma = true) {
      const bool may_overflow = operand.major == Major::k
                                    ? feed<Major::k>(source, tile.k_count, by_fma)
                                    : feed<Major::mn>(source, tile.k_count, by_fma);
      if (!may_overflow || !Stages::any_thread(false)) break;
    }
  }

  FASTGEMM_DEVICE void finish() { ring_.wait_until_all_are_empty(); }

 private:
  // This lane's row.
  struct Source {
    const float* next;
    std::int64_t ld;
    float scale;
    bool has_rows;  // the warp, that is
  };

  template <Major kMajor>
  FASTGEMM_DEVICE bool feed(Source source, int k_count, bool by_fma) {
    const bool aligned =
        !ptx::warp_any(reinterpret_cast<std::uintptr_t>(source.next) % kChunkBytes != 0);
    float peak = 0;
    bool large = false;
#pragma unroll 1
    for (int left = k_count; left > 0; left -= kStageDepth) {
      if (source.has_rows) {
        Values values;
        if constexpr (kMajor == Major::k) {
          read_k_major(values, source, left, aligned);
        } else {
          read_mn_major(values, source, left);
        }
        source.next += kStageDepth * (kMajor == Major::k ? 1 : source.ld);
        peak = fmaxf(peak, write<kMajor>(values, source.scale, by_fma));
      } else {
        ring_.wait_until_empty();
      }
      if (left <= kStageDepth) {
        const float most_scale = __uint_as_float(ptx::warp_max(__float_as_uint(source.scale)));
        large = Stages::any_producer(peak * most_scale >= kLeastLarge);
        if (thread_index() == 0) ring_.may_overflow() = large;
      }
      TensorCores::fence_writes();
      ring_.publish();
    }
    return large;
  }

  // Which of the warp's K-major rows a lane's chunk belongs to.
  static FASTGEMM_DEVICE int row_of(int chunk) {
    return chunk * (kWarpSize / kChunks) + lane_index() / kChunks;
  }

  static FASTGEMM_DEVICE void read_k_major(Values& values, const Source& source, int left,
                                           bool aligned) {
    const int l = lane_index() % kChunks * kRun;
    const auto read = [&](auto load) {
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const float* const row = ptx::shuffle_global(source.next, row_of(chunk)) + l;
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const int along = half * kStageDepth / 2;
          const Run<float, kRun> run = load(row + along, left - l - along);
#pragma unroll
          for (int i = 0; i < kRun; ++i) values[chunk][half * kRun + i] = run.at[i];
        }
      }
    };
    if (aligned && (left >= kStageDepth || left % kRun == 0)) {
      read([](const float* from, int valid) {
        return valid > 0 ? memory_as<Run<float, kRun>>(from) : Run<float, kRun>{};
      });
    } else {
      read([](const float* from, int valid) { return load_ragged<kRun>(from, valid); });
    }
  }

  static FASTGEMM_DEVICE void read_mn_major(Values& values, const Source& source, int left) {
    const auto read = [&](int valid) {
      const float* from = ptx::opaque_global(source.next);
#pragma unroll
      for (int l = 0; l < kStageDepth; ++l, from = ptx::opaque_global(from + source.ld)) {
        values[l / kRun % kChunks][l / (kRun * kChunks) * kRun + l % kRun] = l < valid ? *from : 0;
      }
    };
    left >= kStageDepth ? read(kStageDepth) : read(left);
  }

  template <Major kMajor, class Stored>
  FASTGEMM_DEVICE void store(int chunk, Piece piece, const Stored& run) const {
    // Lines 8 apart have the same swizzle, so few addresses need registers.
    const int first = warp_ * kWarpSize;
    const int offset =
        kMajor == Major::k
            ? (Layout::offset(first + row_of(0), lane_index() % kChunks * kChunkValues) ^
               Layout::offset(chunk % 2 * (kWarpSize / kChunks), 0)) +
                  chunk / 2 * 8 * kSwizzleBytes
            : Layout::moved(Layout::offset(first + lane_index(), 0), 0, chunk * kChunkValues);
    memory_as<Stored>(ring_.stage() + piece * Stages::kPieceBytes + offset) = run;
  }

  template <Major kMajor>
  FASTGEMM_DEVICE void write_floats(const Values& values) const {
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const float* const v = values[chunk];
      store<kMajor>(chunk, kHigh, Run<float, kRun>{v[0], v[1], v[2], v[3]});
      store<kMajor>(chunk, kMiddle, Run<float, kRun>{v[4], v[5], v[6], v[7]});
    }
  }

  template <Major kMajor, bool kHasInfinity>
  FASTGEMM_DEVICE void write_pieces(const Values& values, float lanes_scale) const {
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const float scale =
          kMajor == Major::k ? ptx::shuffle_from(lanes_scale, row_of(chunk)) : lanes_scale;
      Chunk pieces[kPieces];
      split_chunk(values[chunk], scale, pieces);
      if constexpr (kHasInfinity) mend_infinities(values[chunk], pieces);
#pragma unroll
      for (const Piece piece : {kHigh, kMiddle, kLow}) store<kMajor>(chunk, piece, pieces[piece]);
    }
  }

  // Returns the greatest finite magnitude.
  template <Major kMajor>
  FASTGEMM_DEVICE float write(const Values& values, float scale, bool by_fma) const {
    const auto& all = memory_as<float[kStageDepth]>(&values);
    const float peak = peak_of(all);
    const bool has_infinity = ptx::warp_any(peak > FLT_MAX);
    ring_.wait_until_empty();
    if (by_fma) {
      write_floats<kMajor>(values);
      return 0;
    }
    if (has_infinity) {
      write_pieces<kMajor, true>(values, scale);
      return finite_peak_of(all);
    }
    write_pieces<kMajor, false>(values, scale);
    return peak;
  }

  const GemmArgs& args_;
  Stages ring_;
  int warp_;
};

}  // namespace fastgemm::bf16x6
