// The staged kernel for FP32 on mma.sync.
#include "kernels/staged/bf16x6.cuh"

namespace fastgemm {
namespace {

template <class Config, class Splitter>
struct SplitWarp : SplitSquares<Config, Splitter> {
  using Careful = SplitWarp<Config, bf16x6::CarefulSplitter>;
  using SplitSquares<Config, Splitter>::SplitSquares;
  using SplitSquares<Config, Splitter>::kPieceBytes;
  static constexpr int kAcross = Config::kWarpN / 8;

  // The tensor cores truncate, so they sum only one step at a time.
  template <class RowsOfA, class RowsOfB>
  static FASTGEMM_DEVICE void multiply(RowsOfA rows_of_a, RowsOfB rows_of_b, int l,
                                       WarpSums<Config>& sums) {
    std::uint32_t b[bf16x6::kPieces][kAcross / 2][4];
#pragma unroll
    for (int i = 0; i < bf16x6::kPieces * kAcross / 2; ++i) {
      const int piece = i % bf16x6::kPieces;
      const int j = i / bf16x6::kPieces;
      rows_of_b.template read<Side::b>(b[piece][j], piece * kPieceBytes, 16 * j, l);
    }
#pragma unroll
    for (int strip = 0; strip < Config::kWarpM / 16; ++strip) {
      std::uint32_t a[bf16x6::kPieces][4];
#pragma unroll
      for (int piece = 0; piece < bf16x6::kPieces; ++piece)
        rows_of_a.template read<Side::a>(a[piece], piece * kPieceBytes, 16 * strip, l);
      float parts[4 * kAcross] = {};
#pragma unroll
      for (int i = 0; i < bf16x6::kProducts * kAcross; ++i) {
        const bf16x6::Product product = bf16x6::product_at(i / kAcross);
        const int j = i % kAcross;
        const std::uint32_t* const pair = &b[product.b][j / 2][j % 2 * 2];
        ptx::mma<BFloat16>(&parts[4 * j], a[product.a], pair[0], pair[1]);
      }
#pragma unroll
      for (int i = 0; i < 4 * kAcross; ++i) sums[strip][i] += parts[i];
    }
  }
};

template <class Config>
using QuickWarp = SplitWarp<Config, bf16x6::QuickSplitter>;

}  // namespace

template <>
template <>
void Launchers<Family::mma>::run<Format::bf16x6, Style::staged>(const KernelSpec& spec,
                                                                const Queue& queue,
                                                                const GemmArgs& gemm_args) {
  launch_staged<Family::mma, Format::bf16x6, QuickWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
