// The shared memory of a wgmma block: a ring of stages that the producers fill and the consumers
// empty, the consumers' patches for results, and two barriers for each stage.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/common/work.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/ptx/cluster.cuh"

namespace fastgemm {

inline constexpr int kProducers = 2;
inline constexpr int kWarpsPerGroup = 4;
inline constexpr int kGroupThreads = kWarpsPerGroup * kWarpSize;
// In a stage, every row of A and B takes 128 bytes, whichever its layout. A warpgroup has 64.
inline constexpr int kGroupRows = 64;
inline constexpr int kGroupBytes = kGroupRows * kSwizzleBytes;

// What is left of the multiprocessor's registers when the producers keep 24 each.
template <class Config>
inline constexpr int kConsumerRegisters = Config::kWarps > 2 * kWarpsPerGroup ? 160 : 240;

// Calls `body` with the layout of A or of B as a constant.
template <class Config, bool kIsA, class Body>
FASTGEMM_DEVICE void with_layout_of(const GemmArgs& gemm, Body body) {
  if constexpr (Config::kHoldsAllLayouts) {
    with_major((kIsA ? gemm.a : gemm.b).major, body);
  } else {
    body(std::integral_constant<Major, (kIsA ? Config::kMajorA : Config::kMajorB)>{});
  }
}

template <class Config>
struct Ring {
  static constexpr int kStages = Config::kStages;
  // A split value takes four bytes, as a float does.
  static constexpr int kStageDepth = kSwizzleBytes / sizeof(typename Config::CallerType);

  // TMA brings an operand in boxes: this many rows, over all the stage's k.
  static constexpr int box_rows(Major major, int tile_rows) {
    if (major == Major::mn) return kStageDepth;
    return tile_rows % kGroupRows == 0 ? kGroupRows : tile_rows / 2;
  }

  struct Stage {
    std::byte a[Config::kTileM * kSwizzleBytes];
    std::byte
        b[round_up(Config::kTileN, Config::kHoldsAllLayouts ? kStageDepth : 1) * kSwizzleBytes];
  };

  // With more patches, more of a tile's results drain while the next tile is multiplied.
  static constexpr int kBytesOfSignals = 1024;
  static constexpr int kPatchesPerWarp =
      least<int>(4, (Config::kSharedLimit - kStages * sizeof(Stage) - kBytesOfSignals) /
                        (Config::kWarps * kPatchBytes));

  // A place in the endless walk around the ring.
  struct Cursor {
    int stage = 0;
    int parity = 0;

    FASTGEMM_DEVICE Cursor next() const {
      return stage == kStages - 1 ? Cursor{0, parity ^ 1} : Cursor{stage + 1, parity};
    }
  };

  Stage stages[kStages];
  std::byte patches[Config::kWarps][kPatchesPerWarp][kPatchBytes];
  ptx::Barrier full[kStages];
  ptx::Barrier empty[kStages];
  // A's producer sends each tile's place along with its first stage. It runs ahead, so the
  // divisions of the tile order then keep no tensor core waiting.
  Work work[kStages];
  // For cluster_sum.cuh.
  ptx::Barrier drained;
  ptx::Barrier gathered[Config::kWarps];

  // The blocks of a pair write into each other's stages, so all their warps must release one.
  FASTGEMM_DEVICE void init(int cluster, int cluster_slices) {
    for (int stage = 0; stage < kStages; ++stage) {
      full[stage].init(kProducers);
      empty[stage].init(Config::kWarps * cluster);
    }
    if (cluster_slices > 1) {
      drained.init(Config::kWarps * cluster_slices);
      for (ptx::Barrier& each : gathered) each.init(1);
    }
    ptx::Barrier::publish();
  }

  // On the first lap this waits for the phase before the first, which counts as complete.
  FASTGEMM_DEVICE void wait_until_empty(Cursor at) { empty[at.stage].wait(at.parity ^ 1); }

  // How many stages a slice of k takes.
  static FASTGEMM_DEVICE int stages_for(int k_count) {
    return ceil_div(k_count, Config::kTileK) * (Config::kTileK / kStageDepth);
  }
};

// A consumer warp's view of the ring.
template <class Config>
struct Consumer {
  using Cursor = typename Ring<Config>::Cursor;

  Ring<Config>& ring;
  int warp;
  int cluster;
  Cursor next{};

  // Waits for the next tile to begin.
  FASTGEMM_DEVICE Work next_work() const {
    ring.full[next.stage].wait(next.parity);
    return ring.work[next.stage];
  }

  // Waits for the next stage.
  FASTGEMM_DEVICE Cursor acquire() {
    const Cursor held = next;
    ring.full[held.stage].wait(held.parity);
    next = held.next();
    return held;
  }

  FASTGEMM_DEVICE void release(Cursor held) {
    if (lane_index() < cluster)
      ring.empty[held.stage].arrive_in_block(lane_index() ^ ptx::cluster_rank());
  }

  FASTGEMM_DEVICE const typename Ring<Config>::Stage& stage(Cursor held) const {
    return ring.stages[held.stage];
  }

  FASTGEMM_DEVICE const std::byte* rows_of_a(Cursor held) const {
    return stage(held).a + warp / kWarpsPerGroup * kGroupBytes;
  }
};

}  // namespace fastgemm
