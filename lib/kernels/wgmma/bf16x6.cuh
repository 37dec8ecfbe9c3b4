// A stage's six BF16 products by wgmma.
#pragma once

#include "kernels/bf16x6/roles.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/wgmma/multiply.cuh"
#include "kernels/wgmma/turns.cuh"

namespace fastgemm::bf16x6 {

template <>
struct TensorCoresOf<Family::wgmma> {
  static constexpr int kTileCols = 128;
  using Stages = bf16x6::Ring<kTileCols, 2>;
  using Turns = WarpgroupTurns<Stages::kFirstUnusedBarrier>;

  // In a large repair the producers only copy, and the consumers have each row's scale to keep.
  template <bool kRepairs>
  static FASTGEMM_DEVICE void start_producer() {
    ptx::shrink_registers_to<kRepairs ? 88 : 104>();
  }
  template <bool kRepairs>
  static FASTGEMM_DEVICE void start_consumer(int warp) {
    ptx::grow_registers_to<kRepairs ? 208 : 200>();
    Turns::start(warp);
  }
  static FASTGEMM_DEVICE void fence_writes() { ptx::fence_proxy_async(); }

  // `overlapped` runs beside the products.
  template <int kCount, class Overlapped>
  static FASTGEMM_DEVICE void multiply(float (&parts)[kCount], Fragments& a, const std::byte* stage,
                                       int warp, bool swapped, Overlapped overlapped) {
    // Shuffled, so that the compiler keeps all the descriptors in uniform registers.
    const std::uint64_t b =
        wgmma_descriptor(ptx::shuffle_from(ptx::shared_address(stage), 0), kGroupBytes);
#pragma unroll
    for (int i = 0; i < kPieces * kSteps; ++i) ptx::fence_registers(a[i / kSteps][i % kSteps]);
    Turns::take(warp);
    const auto add_products = [&](auto is_swapped) {
      ptx::begin_wgmma();
#pragma unroll
      for (int i = 0; i < kProducts * kSteps; ++i) {
        const Product product = product_at(i / kSteps, is_swapped);
        ptx::wgmma<BFloat16>(
            parts, a[product.a][i % kSteps],
            moved_descriptor(b, product.b * Stages::kPieceBytes + i % kSteps * kStepBytes), i != 0);
      }
      ptx::commit_wgmma();
    };
    swapped ? add_products(std::true_type{}) : add_products(std::false_type{});
    Turns::release(warp);
    overlapped();
    ptx::finish_wgmma(parts);
  }
};

}  // namespace fastgemm::bf16x6
