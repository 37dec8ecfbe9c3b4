// FP64 on tensor cores: the multistage kernel with 16 x 8 products, which round as FMA does.
#include "kernels/common/multistage.cuh"
#include "kernels/mma/rows.h"
#include "kernels/ptx/mma.cuh"

namespace fastgemm {
namespace {

// A lane reads one k of every eighth row. Half a warp then takes 32 bytes from each of four lines,
// whichever way the lines run, so one swizzle serves both layouts.
template <Major kMajor, int kRows, int kDepth>
class DoubleReader {
 public:
  using Layout = SwizzledLayout<sizeof(double), kMajor == Major::k ? kRows : kDepth, 4>;
  static constexpr int kBytes = kRows * kDepth * sizeof(double);

  explicit FASTGEMM_DEVICE DoubleReader(int first_row) {
    const int row = first_row + lane_index() / 4;
    const int l = lane_index() % 4;
    first_ = kMajor == Major::k ? Layout::offset(row, l) : Layout::offset(l, row);
  }

  FASTGEMM_DEVICE double read(const std::byte* tile, int rows_on, int l) const {
    return memory_as<double>(tile + (kMajor == Major::k ? Layout::moved(first_, rows_on, l)
                                                        : Layout::moved(first_, l, rows_on)));
  }

 private:
  int first_;
};

template <class Config>
class DoubleWarpTile {
  using ReaderA = DoubleReader<Config::kMajorA, Config::kTileM, Config::kTileK>;
  using ReaderB = DoubleReader<Config::kMajorB, Config::kTileN, Config::kTileK>;
  static constexpr int kStrips = Config::kWarpM / 16;
  static constexpr int kAcross = Config::kWarpN / 8;
  static constexpr int kStepDepth = 4;  // Hopper also has a product over 8 k, which is no faster

 public:
  using LayoutA = typename ReaderA::Layout;
  using LayoutB = typename ReaderB::Layout;
  static constexpr int kBytesA = ReaderA::kBytes;
  static constexpr int kBytesB = ReaderB::kBytes;
  static constexpr int kSteps = Config::kTileK / kStepDepth;

  struct Fragments {
    double a[kStrips][2];
    double b[kAcross];
  };

  FASTGEMM_DEVICE void read(Fragments& to, const std::byte* a, const std::byte* b, int step) const {
    const int l = step * kStepDepth;
#pragma unroll
    for (int i = 0; i < 2 * kStrips; ++i) to.a[i / 2][i % 2] = a_reader_.read(a, 8 * i, l);
#pragma unroll
    for (int j = 0; j < kAcross; ++j) to.b[j] = b_reader_.read(b, 8 * j, l);
  }

  FASTGEMM_DEVICE void multiply(const Fragments& from) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
#pragma unroll
      for (int i = 0; i < kStrips; ++i) ptx::mma(sums_[i][j], from.a[i], from.b[j]);
    }
  }

  // Straight from the registers, where four lanes hold 64 neighbouring bytes.
  FASTGEMM_DEVICE void store(const GemmArgs& args, const Work& work) {
    const Position mine = accumulator_position(lane_index(), 0);
    const Target first{work.layer, work.row + corner_.row + mine.row,
                       work.col + corner_.col + mine.col};
    const bool in_pairs = args.out.aligned && args.out.n % 2 == 0;
    in_pairs ? store_in_runs<2>(args.out, first) : store_in_runs<1>(args.out, first);
  }

 private:
  template <int kLength>
  FASTGEMM_DEVICE void store_in_runs(const Epilogue& out, Target first) const {
#pragma unroll
    for (int held = 0; held < 2 * kAcross; held += kLength) {
      const Target at{first.layer, first.row, first.col + held / 2 * 8 + held % 2};
      Run<double, kLength> runs[2 * kStrips];
      for_each_value(runs, [&](double& value, int i, int j) {
        value = sums_[i / 2][held / 2][i % 2 * 2 + held % 2 + j];
      });
      store_runs<double>(out, at, 8, runs,
                         [&](int i) { return at.row + 8 * i < out.m && at.col < out.n; });
    }
  }

  Position corner_ = Config::warp_corner(thread_index() / kWarpSize);
  ReaderA a_reader_{corner_.row};
  ReaderB b_reader_{corner_.col};
  double sums_[kStrips][kAcross][4] = {};
};

}  // namespace

template <>
template <>
void Launchers<Family::mma>::run<Format::f64, Style::tiled>(const KernelSpec& spec,
                                                            const Queue& queue,
                                                            const GemmArgs& gemm_args) {
  with_config<MmaRows, Family::mma, Format::f64, Style::tiled>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        launch_multistage<Config, DoubleWarpTile<Config>>(queue, gemm_args);
      });
}

}  // namespace fastgemm
