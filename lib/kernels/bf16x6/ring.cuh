// FP32 products of any range as six BF16 products; docs/accuracy.md derives the bound.
//
// BF16 has FP32's exponent, and three pieces hold all 24 bits of a value. A block's producer warps
// read the caller's own operands, split them, and fill a ring of stages in shared memory. Its
// consumer warps multiply the stages. So a tile needs no pre-pass, and may gather any rows of A
// and B. This file has what the two sides share.
#pragma once

#include "kernels/common/work.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "tile/shared_layout.h"

namespace fastgemm::bf16x6 {

inline constexpr int kTileRows = 128;
inline constexpr int kStageDepth = 64;  // k, which is also how much the tensor cores sum at a time
inline constexpr int kRoleWarps = 8;    // producers, then as many consumers
inline constexpr int kRoleThreads = kRoleWarps * kWarpSize;
inline constexpr int kThreads = 2 * kRoleThreads;

enum Piece : std::uint8_t { kHigh, kMiddle, kLow, kPieces };

struct PiecePair {
  Piece a;
  Piece b;
};

// Small terms first, since tensor cores truncate each term to the largest so far.
inline constexpr int kProducts = 6;
constexpr PiecePair product_at(int index) {
  constexpr PiecePair kOrder[kProducts] = {{kLow, kHigh},    {kHigh, kLow},    {kMiddle, kMiddle},
                                           {kMiddle, kHigh}, {kHigh, kMiddle}, {kHigh, kHigh}};
  return kOrder[index];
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

// The exponent by which a row is scaled before it is split. `of_b` is in the problem's terms.
FASTGEMM_DEVICE int lift_of(const GemmArgs& args, const Tile& tile, bool of_b, int row) {
  const Summaries& summaries = of_b ? args.guard.b : args.guard.a;
  if (summaries.rows == nullptr) return kFullLift;
  return summaries.of(tile.batch, tile.slice)[row].lift;
}

// A stage holds the tile's rows and then its columns, 128 bytes each, once for each piece. For a
// pass by FMA, the first two pieces hold the floats themselves.
template <int kTileCols>
class Ring {
 public:
  using Layout = SwizzledLayout<sizeof(BFloat16), kTileRows + kTileCols>;
  static constexpr int kPieceBytes = (kTileRows + kTileCols) * kSwizzleBytes;
  static constexpr int kStageBytes = kPieces * kPieceBytes;
  static constexpr int kMostStages = 2;

  static constexpr int shared_bytes(int stages) { return stages * kStageBytes + kChunkBytes; }
  static int stages_on(const DeviceInfo& device) {
    return shared_bytes(kMostStages) <= device.shared_bytes ? kMostStages : 1;
  }

  explicit FASTGEMM_DEVICE Ring(int stages) : stages_(stages) {}

  FASTGEMM_DEVICE std::byte* stage() const { return ptx::shared_memory() + at_ * kStageBytes; }

  // Travels with a tile's last stage: whether it had values so large that sums may have overflowed.
  FASTGEMM_DEVICE bool& may_overflow() const {
    return memory_as<bool>(ptx::shared_memory() + stages_ * kStageBytes + at_);
  }

  // The producers' side.
  FASTGEMM_DEVICE void wait_until_empty() const { ptx::barrier_sync(kEmpty + at_, kThreads); }
  FASTGEMM_DEVICE void publish() {
    for (int group = 0; group < kGroups; ++group) ptx::barrier_arrive(full(group), kFullThreads);
    advance();
  }
  FASTGEMM_DEVICE void wait_until_all_are_empty() {
    for (int i = 0; i < stages_; ++i, advance()) wait_until_empty();
  }
  static FASTGEMM_DEVICE bool any_producer(bool vote) {
    return ptx::barrier_any(kProducersVote, kRoleThreads, vote);
  }

  // The consumers' side. Each half of them waits by itself, so one can add while the other
  // multiplies.
  FASTGEMM_DEVICE void wait_until_full(int warp) const {
    ptx::barrier_sync(full(warp / (kRoleWarps / kGroups)), kFullThreads);
  }
  FASTGEMM_DEVICE void release() {
    ptx::barrier_arrive(kEmpty + at_, kThreads);
    advance();
  }
  FASTGEMM_DEVICE void release_all() {
    for (int i = 0; i < stages_; ++i) release();
  }

  // Both sides.
  static FASTGEMM_DEVICE bool any_thread(bool vote) {
    return ptx::barrier_any(kBlocksVote, kThreads, vote);
  }

 private:
  static constexpr int kGroups = 2;
  static constexpr int kFullThreads = kRoleThreads + kRoleThreads / kGroups;
  // The barriers' numbers.
  static constexpr int kProducersVote = 1;
  static constexpr int kBlocksVote = 2;
  static constexpr int kEmpty = 3;
  static constexpr int kFull = kEmpty + kMostStages;

  FASTGEMM_DEVICE int full(int group) const { return kFull + kGroups * at_ + group; }
  FASTGEMM_DEVICE void advance() { at_ = at_ + 1 == stages_ ? 0 : at_ + 1; }

  int stages_;
  int at_ = 0;
};

}  // namespace fastgemm::bf16x6
