// A stage's six BF16 products by wgmma.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/wgmma/multiply.cuh"

namespace fastgemm::bf16x6 {

template <>
struct TensorCoresOf<Family::wgmma> {
  static constexpr int kTileCols = 128;

  static FASTGEMM_DEVICE void start_producer() { ptx::shrink_registers_to<96>(); }
  static FASTGEMM_DEVICE void start_consumer() { ptx::grow_registers_to<160>(); }
  static FASTGEMM_DEVICE void fence_writes() { ptx::show_writes_to_copy_engine(); }

  template <int kCount>
  static FASTGEMM_DEVICE void multiply(float (&parts)[kCount], const std::byte* stage, int warp) {
    constexpr int kPieceBytes = bf16x6::Ring<kTileCols>::kPieceBytes;
    // Shuffled, so that the compiler keeps all the descriptors in uniform registers.
    const std::uint32_t start = ptx::shuffle_from(ptx::shared_address(stage), 0);
    const std::uint64_t a =
        wgmma_descriptor(start + warp / kWarpsPerGroup * kGroupBytes, kGroupBytes);
    const std::uint64_t b = wgmma_descriptor(start + kTileRows * kSwizzleBytes, kGroupBytes);
    ptx::begin_wgmma();
#pragma unroll
    for (int i = 0; i < kProducts * kStepsPerStage; ++i) {
      const PiecePair pair = product_at(i / kStepsPerStage);
      const auto moved = [&](std::uint64_t descriptor, Piece piece) {
        return moved_descriptor(descriptor, piece * kPieceBytes + i % kStepsPerStage * kStepBytes);
      };
      ptx::wgmma<BFloat16>(parts, moved(a, pair.a), moved(b, pair.b), i != 0);
    }
    ptx::commit_wgmma();
    ptx::finish_wgmma(parts);
  }
};

}  // namespace fastgemm::bf16x6
