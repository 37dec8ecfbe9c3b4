// The staged kernel for FP32 on wgmma. A block is one warpgroup.
#include "kernels/ptx/tma.cuh"
#include "kernels/staged/bf16x6.cuh"
#include "kernels/wgmma/multiply.cuh"

namespace fastgemm {
namespace {

template <class Config, class Splitter>
struct SplitWarpgroup : SplitSquares<Config, Splitter> {
  using Careful = SplitWarpgroup<Config, bf16x6::CarefulSplitter>;
  using SplitSquares<Config, Splitter>::SplitSquares;
  using SplitSquares<Config, Splitter>::kPieceBytes;
  static_assert(Config::kTileM == kGroupRows);

  static FASTGEMM_DEVICE void fence_writes() { ptx::fence_proxy_async(); }

  // The tensor cores truncate, so they sum only one square at a time.
  template <Major kMajorA, Major kMajorB>
  static FASTGEMM_DEVICE void multiply_squares(WarpRows<kMajorA> /*a*/, WarpRows<kMajorB> /*b*/,
                                               int depth, WarpSums<Config>& sums) {
    const std::uint64_t a =
        wgmma_descriptor(ptx::shared_address(ptx::shared_memory()), kGroupBytes);
    const std::uint64_t b = moved_descriptor(a, kGroupBytes);
    const auto at = [](std::uint64_t start, Major major, int piece, int step) {
      return moved_descriptor(start, piece * kPieceBytes + step * step_bytes(major));
    };
    float parts[Config::kTileN / 2] = {};
    // Instructions in a loop of unknown length would wait for each other.
    static_for<kStepsPerStage>([&](auto last) {
      constexpr int kSteps = decltype(last)::value + 1;
      if (ceil_div(depth, kStagedStep) != kSteps) return;
      ptx::begin_wgmma();
#pragma unroll
      for (int i = 0; i < bf16x6::kProducts * kSteps; ++i) {
        const bf16x6::Product product = bf16x6::product_at(i / kSteps);
        ptx::wgmma<BFloat16, kMajorA == Major::mn, kMajorB == Major::mn>(
            parts, at(a, kMajorA, product.a, i % kSteps), at(b, kMajorB, product.b, i % kSteps),
            i != 0);
      }
      ptx::commit_wgmma();
      ptx::finish_wgmma(parts);
    });
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) sums[0][i] += parts[i];
  }
};

template <class Config>
using QuickWarp = SplitWarpgroup<Config, bf16x6::QuickSplitter>;

}  // namespace

template <>
template <>
void Launchers<Family::wgmma>::run<Format::bf16x6, Style::staged>(const KernelSpec& spec,
                                                                  const Queue& queue,
                                                                  const GemmArgs& gemm_args) {
  launch_staged<Family::wgmma, Format::bf16x6, QuickWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
