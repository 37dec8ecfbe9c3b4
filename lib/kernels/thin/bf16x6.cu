// The thin kernel for FP32 as six BF16 products. Each element of a tile meets only one warp, which
// splits it in registers. So small and skinny products reach the tensor cores in one short launch.
#include "kernels/ptx/mma.cuh"
#include "kernels/thin/thin_gemm.cuh"

namespace fastgemm {
namespace {

constexpr int kDepthOfStep = 16;

// For the pass by FMA. Each lane sums its own elements.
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

template <class Config, class Splitter>
class SplittingWarp : public Splitter {
  static constexpr int kAcross = Config::kTileN / 8;

 public:
  static constexpr int kStepDepth = kDepthOfStep;
  using Careful = SplittingWarp<Config, bf16x6::CarefulSplitter>;
  using ByFma = UnsplitWarp<Config>;
  using Splitter::Splitter;

  // The tensor cores truncate, so they sum only one step at a time.
  template <class ReadA, class ReadB>
  FASTGEMM_DEVICE void multiply(ReadA read_a, ReadB read_b) {
    bf16x6::PairPieces b[kAcross][2];
    split_rows(read_b, false, 0, b);
#pragma unroll
    for (int strip = 0; strip < Config::kTileM / 16; ++strip) {
      bf16x6::PairPieces a[2][2];
      split_rows(read_a, true, 16 * strip, a);
      std::uint32_t fragments[bf16x6::kPieces][4];
#pragma unroll
      for (int i = 0; i < 4 * bf16x6::kPieces; ++i)
        fragments[i / 4][i % 4] = a[i % 2][i / 2 % 2].at[i / 4];
      float parts[4 * kAcross] = {};
#pragma unroll
      for (int i = 0; i < bf16x6::kProducts * kAcross; ++i) {
        const bf16x6::Product product = bf16x6::product_at(i / kAcross);
        const int j = i % kAcross;
        ptx::mma<BFloat16>(&parts[4 * j], fragments[product.a], b[j][0].at[product.b],
                           b[j][1].at[product.b]);
      }
#pragma unroll
      for (int i = 0; i < 4 * kAcross; ++i) sums_.at[strip][i] += parts[i];
    }
  }

  FASTGEMM_DEVICE void finish_stage(bool /*is_last*/) {}

  FASTGEMM_DEVICE const Strips<Config>& strips() const { return sums_; }

 private:
  // Of every 8 rows, this lane has two values in each half of the step.
  template <int kEights, class Read>
  FASTGEMM_DEVICE void split_rows(Read read, bool of_a, int first_row,
                                  bf16x6::PairPieces (&pairs)[kEights][2]) {
    float values[4 * kEights];
#pragma unroll
    for (int i = 0; i < 4 * kEights; ++i)
      values[i] = read(Position{lane_index() / 4, lanes_k<Config>(i % 2)}, first_row + i / 4 * 8,
                       i / 2 % 2 * 8);
    this->split_all(values, of_a, [&](auto split) {
#pragma unroll
      for (int i = 0; i < 2 * kEights; ++i)
        pairs[i / 2][i % 2] = split(values[2 * i], values[2 * i + 1]);
    });
  }

  Strips<Config> sums_{};
};

template <class Config>
using QuickWarp = SplittingWarp<Config, bf16x6::QuickSplitter>;

}  // namespace

template <>
template <>
void Launchers<Family::mma>::run<Format::bf16x6, Style::thin>(const KernelSpec& spec,
                                                              const Queue& queue,
                                                              const GemmArgs& gemm_args) {
  launch_thin<Family::mma, Format::bf16x6, QuickWarp>(spec, queue, gemm_args);
}

}  // namespace fastgemm
