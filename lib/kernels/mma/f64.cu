// FP64 on tensor cores: the multistage kernel with 16 x 8 products, which round as FMA does. A
// complex product takes four of them.
#include <bit>

#include "kernels/common/multistage.cuh"
#include "kernels/mma/rows.h"
#include "kernels/ptx/mma.cuh"

namespace fastgemm {
namespace {

// A lane reads one k of every eighth row. Half a warp then takes 32 bytes from each of four lines,
// whichever way the lines run, so one swizzle serves both layouts. Of complex values a quarter
// takes as much, or 64 bytes from each of two K-major lines.
template <class T, Major kMajor, int kRows, int kDepth>
class DoubleReader {
 public:
  using Layout = SwizzledLayout<sizeof(T), kMajor == Major::k ? kRows : kDepth,
                                kIsComplex<T> && kMajor == Major::k ? 2 : 4>;
  static constexpr int kBytes = kRows * kDepth * sizeof(T);
  using Parts = Run<double, kIsComplex<T> ? 2 : 1>;

  explicit FASTGEMM_DEVICE DoubleReader(int first_row) {
    const int row = first_row + lane_index() / 4;
    const int l = lane_index() % 4;
    first_ = kMajor == Major::k ? Layout::offset(row, l) : Layout::offset(l, row);
  }

  FASTGEMM_DEVICE Parts read(const std::byte* tile, int rows_on, int l) const {
    return memory_as<Parts>(tile + (kMajor == Major::k ? Layout::moved(first_, rows_on, l)
                                                       : Layout::moved(first_, l, rows_on)));
  }

 private:
  int first_;
};

constexpr std::uint32_t kSign = 1U << 31;

// By an integer instruction, since the FP64 units are the busy ones.
FASTGEMM_DEVICE double with_sign(double value, std::uint32_t flip) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) ^ std::uint64_t{flip} << 32);
}

FASTGEMM_DEVICE double& double_in(double& value, int /*part*/) { return value; }
FASTGEMM_DEVICE double& double_in(Complex<double>& value, int part) {
  return part == 0 ? value.re : value.im;
}

template <class Config>
class DoubleWarpTile {
  using T = typename Config::Input;
  using ReaderA = DoubleReader<T, Config::kMajorA, Config::kTileM, Config::kTileK>;
  using ReaderB = DoubleReader<T, Config::kMajorB, Config::kTileN, Config::kTileK>;
  static constexpr int kParts = kIsComplex<T> ? 2 : 1;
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
    typename ReaderA::Parts a[2 * kStrips];
    typename ReaderB::Parts b[kAcross];
  };

  FASTGEMM_DEVICE void set_conjugates(const GemmArgs& args) {
    signs_[0] = args.a.conjugate ? kSign : 0;
    signs_[1] = args.b.conjugate ? kSign : 0;
  }

  FASTGEMM_DEVICE void read(Fragments& to, const std::byte* a, const std::byte* b, int step) const {
    const int l = step * kStepDepth;
#pragma unroll
    for (int i = 0; i < 2 * kStrips; ++i) to.a[i] = a_reader_.read(a, 8 * i, l);
#pragma unroll
    for (int j = 0; j < kAcross; ++j) to.b[j] = b_reader_.read(b, 8 * j, l);
  }

  FASTGEMM_DEVICE void multiply(const Fragments& from) {
    const auto add_product = [&](int of_a, int of_b, std::uint32_t sign_of_a,
                                 std::uint32_t sign_of_b) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
#pragma unroll
        for (int i = 0; i < kStrips; ++i) {
          ptx::mma(sums_[of_a ^ of_b][i][j],
                   {with_sign(from.a[2 * i].at[of_a], sign_of_a),
                    with_sign(from.a[2 * i + 1].at[of_a], sign_of_a)},
                   with_sign(from.b[j].at[of_b], sign_of_b));
        }
      }
    };
    add_product(0, 0, 0, 0);
    if constexpr (kIsComplex<T>) {
      add_product(0, 1, 0, signs_[1]);
      add_product(1, 1, signs_[0], signs_[1] ^ kSign);
      add_product(1, 0, signs_[0], 0);
    }
  }

  // Straight from the registers, where four lanes hold 64 neighbouring bytes.
  FASTGEMM_DEVICE void store(const GemmArgs& args, const Work& work) {
    const Position mine = accumulator_position(lane_index(), 0);
    const Target first{work.layer, work.row + corner_.row + mine.row,
                       work.col + corner_.col + mine.col};
    const Epilogue& out = args.out;
    if (out.is_fused) return store_fused(out, first);
    const bool in_vectors = out.aligned && (kIsComplex<T> || out.n % 2 == 0);
    in_vectors ? store_in_runs<2>(out, first) : store_in_runs<1>(out, first);
  }

 private:
  // Of this lane's rows and columns.
  FASTGEMM_DEVICE T sum_at(int row, int col) const {
    const auto part = [&](int which) {
      return sums_[which][row / 2][col / 2][row % 2 * 2 + col % 2];
    };
    if constexpr (kIsComplex<T>) {
      return {part(0), part(1)};
    } else {
      return part(0);
    }
  }

  // In runs of kLength doubles. A row's old values are all read before any is written, so that
  // their loads overlap.
  template <int kLength>
  FASTGEMM_DEVICE void store_in_runs(const Epilogue& out, Target first) const {
    using Doubles = Run<double, kLength>;
    constexpr int kCols = 2 * kAcross;
    const TransformOf<T> transform(out.alpha, out.beta);
    const bool is_identity = out.alpha == 1 && out.beta == 0;
    T* row = static_cast<T*>(out.c.data) + out.c.offset(first.layer, first.row, first.col);
#pragma unroll
    for (int i = 0; i < 2 * kStrips; ++i, row += 8 * out.c.ld) {
      const int cols_left = first.row + 8 * i < out.m ? out.n - first.col : 0;
      T values[kCols];
      const auto for_each_run = [&](auto body) {
#pragma unroll
        for (int at = 0; at < kCols * kParts; at += kLength) {
          const int col = at / kParts / 2 * 8 + at / kParts % 2;
          if (col < cols_left) body(memory_as<Doubles>(&double_in(row[col], at % kParts)), at);
        }
      };
      const auto held = [&](int at) -> double& {
        return double_in(values[at / kParts], at % kParts);
      };
#pragma unroll
      for (T& value : values)
        value = Scalar(kIsComplex<T> ? 0.0 : -0.0).as<T>();  // as fill_as_unread
      if (transform.reads_c()) {
        for_each_run([&](Doubles old, int at) {
#pragma unroll
          for (int j = 0; j < kLength; ++j) held(at + j) = old.at[j];
        });
      }
      if (is_identity) {
#pragma unroll
        for (int col = 0; col < kCols; ++col) values[col] = sum_at(i, col);
      } else {
#pragma unroll
        for (int col = 0; col < kCols; ++col) values[col] = transform(sum_at(i, col), values[col]);
      }
      for_each_run([&](Doubles& place, int at) {
        Doubles run;
#pragma unroll
        for (int j = 0; j < kLength; ++j) run.at[j] = held(at + j);
        place = run;
      });
    }
  }

  // That store is long, so it runs in a real loop over a copy in memory.
  FASTGEMM_DEVICE void store_fused(const Epilogue& out, Target first) const {
    InMemory<T[2 * kAcross][2 * kStrips]> storage;
    auto* const columns = storage.get();
#pragma unroll
    for (int i = 0; i < 4 * kAcross * kStrips; ++i)
      columns[i / (2 * kStrips)][i % (2 * kStrips)] = sum_at(i % (2 * kStrips), i / (2 * kStrips));
#pragma unroll 1
    for (int held = 0; held < 2 * kAcross; ++held) {
      const Target at{first.layer, first.row, first.col + held / 2 * 8 + held % 2};
      Run<T, 1> runs[2 * kStrips];
      for_each_value(runs, [&](T& value, int i, int /*j*/) { value = columns[held][i]; });
      store_runs<T>(out, at, 8, runs,
                    [&](int i) { return at.row + 8 * i < out.m && at.col < out.n; });
    }
  }

  Position corner_ = Config::warp_corner(thread_index() / kWarpSize);
  ReaderA a_reader_{corner_.row};
  ReaderB b_reader_{corner_.col};
  std::uint32_t signs_[2] = {};  // of the imaginary parts of A and B
  double sums_[kParts][kStrips][kAcross][4] = {};
};

template <Format kFormat>
void launch_doubles(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) {
  with_config<MmaRows, Family::mma, kFormat, Style::tiled>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        launch_multistage<Config, DoubleWarpTile<Config>>(queue, gemm_args);
      });
}

}  // namespace

FASTGEMM_LAUNCHER(mma, f64, tiled, launch_doubles<Format::f64>)
FASTGEMM_LAUNCHER(mma, c64, tiled, launch_doubles<Format::c64>)

}  // namespace fastgemm
