// The staged kernel for FP16 and bfloat16, whose lines need not be aligned.
#include "kernels/staged/staged_gemm.cuh"

namespace fastgemm {
namespace {

template <class Config>
struct Warp16Bit : PutsUnchanged {
  using T = typename Config::Input;
  using Layout = SwizzledLayout<sizeof(T), kSquareSide>;
  static constexpr int kSquareBytes = kSquareSide * kSwizzleBytes;

  template <class RowsOfA, class RowsOfB>
  static FASTGEMM_DEVICE void multiply(RowsOfA rows_of_a, RowsOfB rows_of_b, int l,
                                       WarpSums<Config>& sums) {
    std::uint32_t b[Config::kWarpN / 16][4];
#pragma unroll
    for (int j = 0; j < Config::kWarpN / 16; ++j)
      rows_of_b.template read<Side::b>(b[j], 0, 16 * j, l);
#pragma unroll
    for (int strip = 0; strip < Config::kWarpM / 16; ++strip) {
      std::uint32_t a[4];
      rows_of_a.template read<Side::a>(a, 0, 16 * strip, l);
#pragma unroll
      for (int j = 0; j < Config::kWarpN / 8; ++j)
        ptx::mma<T>(&sums[strip][4 * j], a, b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
    }
  }
};

}  // namespace

template <>
template <>
void Launchers<Family::mma>::run<Format::f16, Style::staged>(const KernelSpec& spec,
                                                             const Queue& queue,
                                                             const GemmArgs& gemm_args) {
  launch_staged<Family::mma, Format::f16, Warp16Bit>(spec, queue, gemm_args);
}

template <>
template <>
void Launchers<Family::mma>::run<Format::bf16, Style::staged>(const KernelSpec& spec,
                                                              const Queue& queue,
                                                              const GemmArgs& gemm_args) {
  launch_staged<Family::mma, Format::bf16, Warp16Bit>(spec, queue, gemm_args);
}

}  // namespace fastgemm
