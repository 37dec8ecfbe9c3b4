// A stage's six BF16 products by mma.sync.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/mma/fragment_reader.cuh"

namespace fastgemm::bf16x6 {

template <>
struct TensorCoresOf<Family::mma> {
  static constexpr int kTileCols = 64;
  // One stage fits every GPU. The producers fill it while the consumers split their rows.
  using Stages = Ring<kTileCols, 1>;

  template <bool kRepairs>
  static FASTGEMM_DEVICE void start_producer() {}
  template <bool kRepairs>
  static FASTGEMM_DEVICE void start_consumer(int /*warp*/) {}
  static FASTGEMM_DEVICE void fence_writes() {}

  template <int kCount, class Overlapped>
  static FASTGEMM_DEVICE void multiply(float (&parts)[kCount], const Fragments& a,
                                       const std::byte* stage, int /*warp*/, bool swapped,
                                       Overlapped overlapped) {
    overlapped();
    swapped ? multiply_steps<true>(parts, a, stage) : multiply_steps<false>(parts, a, stage);
  }

 private:
  // Older tensor cores keep a bit less than Hopper's, so they sum only one step at a time.
  template <bool kSwapped, int kCount>
  static FASTGEMM_DEVICE void multiply_steps(float (&parts)[kCount], const Fragments& a,
                                             const std::byte* stage) {
    const FragmentReader<BFloat16, Side::b, Major::k, kTileCols, kStageDepth> cols(0);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int first = 0; first < kCount; first += 8) {
        std::uint32_t b[kPieces][4];
#pragma unroll
        for (int piece = 0; piece < kPieces; ++piece) {
          cols.read(b[piece], stage + piece * Stages::kPieceBytes, 2 * first,
                    step * kStageDepth / kSteps);
        }
        float sums[8] = {};
#pragma unroll
        for (int i = 0; i < kProducts; ++i) {
          const Product product = product_at(i, kSwapped);
          ptx::mma<BFloat16>(&sums[0], a[product.a][step], b[product.b][0], b[product.b][1]);
          ptx::mma<BFloat16>(&sums[4], a[product.a][step], b[product.b][2], b[product.b][3]);
        }
#pragma unroll
        for (int i = 0; i < 8; ++i)
          parts[first + i] = step == 0 ? sums[i] : parts[first + i] + sums[i];
      }
    }
  }
};

}  // namespace fastgemm::bf16x6
