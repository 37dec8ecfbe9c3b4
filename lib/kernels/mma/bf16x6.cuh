// A stage's six BF16 products by mma.sync.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/mma/fragment_reader.cuh"

namespace fastgemm::bf16x6 {

template <>
struct TensorCoresOf<Family::mma> {
  static constexpr int kTileCols = 64;

  static FASTGEMM_DEVICE void start_producer() {}
  static FASTGEMM_DEVICE void start_consumer() {}
  static FASTGEMM_DEVICE void fence_writes() {}

  // Older tensor cores keep a bit less than Hopper's, so they sum only one step at a time.
  template <int kCount>
  static FASTGEMM_DEVICE void multiply(float (&parts)[kCount], const std::byte* stage, int warp) {
    const Reader<Side::a> rows(warp * kPatchRows);
    const Reader<Side::b> cols(kTileRows);
#pragma unroll
    for (float& part : parts) part = 0;
#pragma unroll
    for (int l = 0; l < kStageDepth; l += kStepDepth) {
      Fragments a;
      read(a, rows, stage, 0, l);
#pragma unroll
      for (int first = 0; first < kCount; first += 8) {
        Fragments b;
        read(b, cols, stage, 2 * first, l);
        float sums[8] = {};
#pragma unroll
        for (int i = 0; i < kProducts; ++i) {
          const PiecePair pair = product_at(i);
          ptx::mma<BFloat16>(&sums[0], a[pair.a], b[pair.b][0], b[pair.b][1]);
          ptx::mma<BFloat16>(&sums[4], a[pair.a], b[pair.b][2], b[pair.b][3]);
        }
#pragma unroll
        for (int i = 0; i < 8; ++i) parts[first + i] += sums[i];
      }
    }
  }

 private:
  static constexpr int kStepDepth = 16;
  using Fragments = std::uint32_t[kPieces][4];
  template <Side kSide>
  using Reader = FragmentReader<BFloat16, kSide, Major::k, kTileRows + kTileCols, kStageDepth>;

  template <Side kSide>
  static FASTGEMM_DEVICE void read(Fragments& to, const Reader<kSide>& reader,
                                   const std::byte* stage, int row, int l) {
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      reader.read(to[piece], stage + piece * Ring<kTileCols>::kPieceBytes, row, l);
    }
  }
};

}  // namespace fastgemm::bf16x6
