// The shared memory of a wgmma block: a ring of stages that the producer fills and the consumers
// empty, the consumers' patches for results, and two barriers for each stage.
#pragma once

#include "kernels/common/epilogue.cuh"
#include "kernels/ptx/barrier.cuh"

namespace fastgemm {

// Operands arrive in boxes of 64 lines by 128 bytes, whichever their layout.
inline constexpr int kBoxLines = 64;
inline constexpr int kBoxBytes = kBoxLines * kSwizzleBytes;

template <class Config>
struct Ring {
  static constexpr int kStages = Config::kStages;
  static constexpr int kStageDepth = kSwizzleBytes / sizeof(typename Config::Input);
  static constexpr int kBoxesA = Config::kTileM / kBoxLines;
  static constexpr int kBoxesB = Config::kTileN / kBoxLines;
  static constexpr int kStageBytes = (kBoxesA + kBoxesB) * kBoxBytes;
  // With more patches, more of a tile's results drain while the next tile is multiplied.
  static constexpr int kPatchesPerWarp =
      least(4, (Config::kSharedLimit - kStages * (kStageBytes + 2 * int{sizeof(ptx::Barrier)})) /
                   (Config::kWarps * kPatchBytes));

  struct Stage {
    std::byte a[kBoxesA][kBoxBytes];
    std::byte b[kBoxesB][kBoxBytes];
  };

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

  // The blocks of a cluster write into each other's stages, so all their warps must release one.
  FASTGEMM_DEVICE void init(int cluster) {
    for (int stage = 0; stage < kStages; ++stage) {
      full[stage].init(1);
      empty[stage].init(Config::kWarps * cluster);
    }
    ptx::Barrier::publish();
  }

  // On the first lap this waits for the phase before the first, which counts as complete.
  FASTGEMM_DEVICE void wait_until_empty(Cursor at) { empty[at.stage].wait(at.parity ^ 1); }

  FASTGEMM_DEVICE void wait_until_full(Cursor at) { full[at.stage].wait(at.parity); }

  FASTGEMM_DEVICE void release(Cursor at, int cluster) {
    if (lane_index() < cluster) empty[at.stage].arrive_in_block(lane_index());
  }

  // How many stages a slice of k takes.
  static FASTGEMM_DEVICE int stages_for(int k_count) {
    return ceil_div(k_count, Config::kTileK) * (Config::kTileK / kStageDepth);
  }
};

}  // namespace fastgemm
