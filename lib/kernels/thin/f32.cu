// The thin kernel with FP32 FMA. The lanes lie as mma.sync's do, 8 down the rows and 4 along k.
#include "kernels/thin/thin_gemm.cuh"

namespace fastgemm {
namespace {

template <class Config>
class ThinFmaWarp {
  static constexpr int kRows = Config::kTileM / 8;
  static constexpr unsigned kStagesInChunk = 8;

 public:
  static constexpr int kStepDepth = 8;

  template <class ReadA, class ReadB>
  FASTGEMM_DEVICE void multiply(ReadA read_a, ReadB read_b) {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const int l = lanes_k<Config>(which);
      float a[kRows];
#pragma unroll
      for (int i = 0; i < kRows; ++i) a[i] = read_a({lane_index() / 4, l}, 8 * i, 0);
#pragma unroll
      for (int j = 0; j < Config::kTileN; ++j) {
        const float b = read_b({j % 8, l}, j / 8 * 8, 0);
#pragma unroll
        for (int i = 0; i < kRows; ++i) sums_[i][j] = fmaf(a[i], b, sums_[i][j]);
      }
    }
  }

  // To keep the running sums short, they move into the totals now and then. On the way the four
  // lanes along k add up their sums, and each keeps a quarter of the columns.
  FASTGEMM_DEVICE void finish_stage(bool is_last) {
    if (++stages_ % kStagesInChunk != 0 && !is_last) return;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int kept = 0; kept < Config::kTileN / 4; ++kept) {
        const float* const sums = &sums_[i][kept / 2 * 8 + kept % 2];
        totals_.at[i / 2][kept / 2 * 4 + i % 2 * 2 + kept % 2] += exchange_and_add(
            exchange_and_add(sums[0], sums[4], 2), exchange_and_add(sums[2], sums[6], 2), 1);
      }
#pragma unroll
      for (float& sum : sums_[i]) sum = 0;
    }
  }

  FASTGEMM_DEVICE const Strips<Config>& strips() const { return totals_; }

 private:
  // Of two lanes `apart`, the lower gets the total of their `first`, and the upper of `second`.
  static FASTGEMM_DEVICE float exchange_and_add(float first, float second, int apart) {
    const bool upper = (lane_index() & apart) != 0;
    return (upper ? second : first) + ptx::shuffle_xor(upper ? first : second, apart);
  }

  float sums_[kRows][Config::kTileN] = {};
  Strips<Config> totals_{};
  unsigned stages_ = 0;
};

}  // namespace

template <>
template <>
void Launchers<Family::simt>::run<Format::f32, Style::thin>(const KernelSpec& spec,
                                                            const Queue& queue,
                                                            const GemmArgs& gemm_args) {
  launch_thin<Family::simt, Format::f32, ThinFmaWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
