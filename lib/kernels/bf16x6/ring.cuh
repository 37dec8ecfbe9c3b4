// FP32 products of any range as six BF16 products; docs/internals/fp32.md derives the bound.
//
// BF16 has FP32's exponent, and three pieces hold all 24 bits of a value. A block reads the
// caller's own operands and splits them as it goes, so a tile needs no pre-pass, and may gather any
// rows of A and B. Four producer warps split the tile's columns into a ring in shared memory. Each
// of eight consumer warps splits 16 of its rows into registers, and multiplies them by the columns.
// This file has what the two sides share.
#pragma once

#include "kernels/bf16x6/passes.cuh"
#include "kernels/common/work.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "tile/shared_layout.h"

namespace fastgemm::bf16x6 {

inline constexpr int kProducerWarps = 4;
inline constexpr int kConsumerWarps = 8;
inline constexpr int kThreads = (kProducerWarps + kConsumerWarps) * kWarpSize;
inline constexpr int kStripRows = 16;
inline constexpr int kTileRows = kConsumerWarps * kStripRows;

inline constexpr int kStageDepth = 64;  // k, which is also how much the tensor cores sum at a time
inline constexpr int kSteps = 4;        // instructions, for each product of a stage

// The order of k within a stage is free, as long as both operands agree. A vector has two runs of
// four k, half a stage apart, so that eight lanes with one vector each read whole cache lines.
inline constexpr int kVectorValues = kVectorBytes / sizeof(BFloat16);
inline constexpr int kVectors = kStageDepth / kVectorValues;
inline constexpr int kRun = kVectorValues / 2;
constexpr int depth_of(int vector, int value) {
  return kRun * vector + value / kRun * (kStageDepth / 2) + value % kRun;
}

// Some rows of A or of B: those that `list` names from `first` on, or without one, a plain range.
struct RowSet {
  const int* list;
  int first;
  int count;

  // Past the end it repeats the last row, so that idle lanes read valid memory.
  FASTGEMM_DEVICE int at(int index) const {
    const int place = first + least(index, count - 1);
    return list != nullptr ? list[place] : place;
  }
};

// The instruction can be narrow only in its columns. So if `swapped`, the tile's rows are rows of B
// and its columns are rows of A.
struct Tile {
  int batch;
  int slice;
  int layer;
  int k_begin;
  int k_count;
  RowSet rows;
  RowSet cols;
  bool swapped;
};

// A tile's k is summed in chunks, whose sums are then added in order. A Share says what one block
// does of that. This one takes all chunks; the repair has another, which may take only one.
struct AllChunks {
  static constexpr int stages_per_chunk() { return 64; }
  static constexpr bool is_one_chunk() { return false; }
  static FASTGEMM_DEVICE Tile part_of(const Tile& tile) { return tile; }
  // Returns whether `sums`, and whether there are `doubts`, now cover all of the tile's k.
  template <Pass kPass, int kCount>
  static FASTGEMM_DEVICE bool add_up(int /*warp*/, float (&/*sums*/)[kCount], bool& /*doubts*/) {
    return true;
  }
};

// Where a consumer's sum lies in the tile. Its two rows are neighbours, which one read can bring.
FASTGEMM_DEVICE Position place_of_sum(int warp, int index) {
  const Position held = accumulator_position(lane_index(), index);
  return {warp * kStripRows + lane_index() / 4 * 2 + index / 2 % 2, held.col};
}

FASTGEMM_DEVICE const Operand& rows_in(const GemmArgs& args, const Tile& tile) {
  return tile.swapped ? args.b : args.a;
}
FASTGEMM_DEVICE const Operand& columns_in(const GemmArgs& args, const Tile& tile) {
  return tile.swapped ? args.a : args.b;
}

struct Scaling {
  int lift;         // the exponent by which the row is scaled before it is split
  bool needs_care;  // it may hold values that are large, or not finite
};

// `of_b` is in the problem's terms. In a repair, the split pre-pass may have seen the row.
template <bool kRepairs>
FASTGEMM_DEVICE Scaling scaling_of(const GemmArgs& args, const Tile& tile, Pass pass, bool of_b,
                                   int row) {
  if (pass == Pass::lowered) return {kLowering, true};
  const Summaries& summaries = of_b ? args.guard.b : args.guard.a;
  if (!kRepairs || summaries.rows == nullptr) return {kFullLift, true};
  const RowSummary summary = summaries.of(tile.batch, tile.slice)[row];
  constexpr int kHalfExponents = 16;  // the scaled peak is below 2 to this power
  return {summary.lift, !(summary.loss <= FLT_MAX) ||
                            kHalfExponents - summary.exponent + summary.lift > kLargeExponent};
}

// A stage holds the tile's columns, 128 bytes each, once for each of the three pieces. For a pass
// by FMA, the first two pieces hold the two runs of each vector as floats. After the ring come the
// consumers' own buffers.
template <int kTileCols, int kStages>
class Ring {
 public:
  using Layout = SwizzledLayout<sizeof(BFloat16), kTileCols>;
  static constexpr int kPieceBytes = kTileCols * kSwizzleBytes;
  static constexpr int kStageBytes = kPieces * kPieceBytes;
  static constexpr int kStripBytes = 2 * kStripRows * kStageDepth * sizeof(float);
  static constexpr int kSharedBytes = kStages * kStageBytes + kConsumerWarps * kStripBytes;

  FASTGEMM_DEVICE std::byte* stage() const { return ptx::shared_memory() + at_ * kStageBytes; }
  static constexpr int buffers_of(int warp) { return kStages * kStageBytes + warp * kStripBytes; }
  static_assert(kStages * kStageBytes % kStripBytes == 0, "one bit tells two buffers apart");

  // The producers' side.
  FASTGEMM_DEVICE void wait_until_empty() const { ptx::barrier_sync(kEmpty + at_, kThreads); }
  FASTGEMM_DEVICE void publish() {
    if constexpr (kInLockstep) {
      ptx::barrier_sync(kFull, kThreads);
    } else {
      for (int group = 0; group < kGroups; ++group) ptx::barrier_arrive(full(group), kFullThreads);
    }
    advance();
  }
  FASTGEMM_DEVICE void wait_until_all_are_empty() {
    for (int i = 0; i < kStages && !kInLockstep; ++i, advance()) wait_until_empty();
  }

  // The consumers' side. They call all three for each stage. Each half of them waits by itself, so
  // one can split while the other multiplies.
  FASTGEMM_DEVICE void request_stage() const {
    if constexpr (kInLockstep) wait_until_empty();
  }
  FASTGEMM_DEVICE void wait_until_full(int warp) const {
    kInLockstep ? ptx::barrier_sync(kFull, kThreads)
                : ptx::barrier_sync(full(warp / (kConsumerWarps / kGroups)), kFullThreads);
  }
  FASTGEMM_DEVICE void release() {
    if constexpr (!kInLockstep) ptx::barrier_arrive(kEmpty + at_, kThreads);
    advance();
  }
  FASTGEMM_DEVICE void release_all() {
    for (int i = 0; i < kStages; ++i) release();
  }

  // Both sides.
  static FASTGEMM_DEVICE bool any_thread(bool vote) {
    return ptx::barrier_any(kVote, kThreads, vote);
  }

  // The barriers' numbers.
  static constexpr int kGroups = 2;
  static constexpr int kVote = 1;
  static constexpr int kEmpty = 2;
  static constexpr int kFull = kEmpty + kStages;
  static constexpr int kFirstUnusedBarrier = kFull + kGroups * kStages;

 private:
  // With one stage neither side can run ahead, so all threads wait at both barriers. Unlike
  // arriving without waiting, that is an order which compute-sanitizer can check.
  static constexpr bool kInLockstep = kStages == 1;
  static constexpr int kFullThreads = (kProducerWarps + kConsumerWarps / kGroups) * kWarpSize;

  FASTGEMM_DEVICE int full(int group) const { return kFull + kGroups * at_ + group; }
  FASTGEMM_DEVICE void advance() { at_ = at_ + 1 == kStages ? 0 : at_ + 1; }

  int at_ = 0;
};

}  // namespace fastgemm::bf16x6
