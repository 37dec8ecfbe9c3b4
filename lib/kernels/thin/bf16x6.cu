// The thin kernel for FP32 as six BF16 products. Each element of a tile meets only one warp, which
// splits it in registers. So small and narrow products reach the tensor cores in one short launch.
#include "kernels/bf16x6/pieces.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/thin/thin_gemm.cuh"

namespace fastgemm {
namespace {

constexpr int kDepthOfStep = 16;

// For tiles with an Inf, or whose scaled sums overflow. Each lane sums its own elements.
template <class Config>
class UnsplitWarp {
 public:
  static constexpr int kStepDepth = kDepthOfStep;

  template <class ReadA, class ReadB>
  FASTGEMM_DEVICE void multiply(ReadA read_a, ReadB read_b) {
#pragma unroll
    for (int strip = 0; strip < Config::kTileM / 16; ++strip) {
      float parts[Config::kTileN / 2] = {};
#pragma unroll 1
      for (int l = 0; l < kStepDepth; ++l) {
#pragma unroll
        for (int i = 0; i < Config::kTileN / 2; ++i) {
          const Position mine = accumulator_position(lane_index(), i % 2);
          const Position step = accumulator_position(0, i - i % 2);
          parts[i] = fmaf(read_a({mine.row, l}, 16 * strip + step.row, 0),
                          read_b({mine.col, l}, step.col, 0), parts[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < Config::kTileN / 2; ++i) sums_.at[strip][i] += parts[i];
    }
  }

  FASTGEMM_DEVICE void finish_stage(bool /*is_last*/) {}

  FASTGEMM_DEVICE const Strips<Config>& strips() const { return sums_; }

 private:
  Strips<Config> sums_{};
};

template <class Config>
class SplittingWarp {
  static constexpr int kAcross = Config::kTileN / 8;

 public:
  static constexpr int kStepDepth = kDepthOfStep;
  using Fallback = UnsplitWarp<Config>;

  // The tensor cores truncate, so they sum only one step at a time.
  template <class ReadA, class ReadB>
  FASTGEMM_DEVICE void multiply(ReadA read_a, ReadB read_b) {
    bf16x6::PairPieces b[kAcross][2];
#pragma unroll
    for (int j = 0; j < 2 * kAcross; ++j) b[j / 2][j % 2] = split(read_b, j / 2 * 8, j % 2);
#pragma unroll
    for (int strip = 0; strip < Config::kTileM / 16; ++strip) {
      std::uint32_t a[bf16x6::kPieces][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const bf16x6::PairPieces pair = split(read_a, 16 * strip + i % 2 * 8, i / 2);
#pragma unroll
        for (int piece = 0; piece < bf16x6::kPieces; ++piece) a[piece][i] = pair.at[piece];
      }
      float parts[4 * kAcross] = {};
#pragma unroll
      for (int i = 0; i < bf16x6::kProducts * kAcross; ++i) {
        const bf16x6::Product product = bf16x6::product_at(i / kAcross);
        const int j = i % kAcross;
        ptx::mma<BFloat16>(&parts[4 * j], a[product.a], b[j][0].at[product.b],
                           b[j][1].at[product.b]);
      }
#pragma unroll
      for (int i = 0; i < 4 * kAcross; ++i) sums_.at[strip][i] += parts[i];
    }
  }

  FASTGEMM_DEVICE void finish_stage(bool /*is_last*/) {}

  FASTGEMM_DEVICE Strips<Config> strips() const {
    Strips<Config> unscaled = sums_;
#pragma unroll
    for (auto& strip : unscaled.at) {
#pragma unroll
      for (float& sum : strip) sum *= power_of_two(-2 * kFullLift);
    }
    return unscaled;
  }

  FASTGEMM_DEVICE bool has_large_values() const { return splitter_.has_large_values(); }

 private:
  // This lane's two values for the 8 rows from `row` on, in one half of the step.
  template <class Read>
  FASTGEMM_DEVICE bf16x6::PairPieces split(Read read, int row, int half) {
    const auto mine = [&](int which) {
      return read(Position{lane_index() / 4, lanes_k<Config>(which)}, row, 8 * half);
    };
    return splitter_.split(mine(0), mine(1));
  }

  bf16x6::LiftingSplitter splitter_;
  Strips<Config> sums_{};
};

}  // namespace

template <>
template <>
void Launchers<Family::mma>::run<Format::bf16x6, Style::thin>(const KernelSpec& spec,
                                                              const Queue& queue,
                                                              const GemmArgs& gemm_args) {
  launch_thin<Family::mma, Format::bf16x6, SplittingWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
