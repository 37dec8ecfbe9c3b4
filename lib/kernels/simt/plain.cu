// The plainest tiled kernel, for every type, layout and alignment: FMA on tiles in shared memory.
//
// It serves FP64 on GPUs whose FP64 units are slow enough for it to keep them busy, and complex
// products that have no workspace. With one warp to a block, it also takes batches of tiny
// matrices.
#include "kernels/common/config.cuh"
#include "kernels/common/store_runs.cuh"
#include "kernels/common/tile_loader.cuh"
#include "kernels/simt/rows.h"

namespace fastgemm {
namespace {

// One operand's way from global memory, through registers, to a tile that is indexed by k first.
template <class Config, Major kMajor, int kRows>
class PlainOperand {
  using T = typename Config::Input;
  using Loader = TileLoader<T, kMajor, kRows, Config::kTileK, Config::kThreads, 1>;

 public:
  struct alignas(16) Tile {
    SumOf<T> at[Config::kTileK][kRows + 4];  // padded, so that a row's k fall in several banks
  };

  FASTGEMM_DEVICE PlainOperand(const Operand& operand, const Work& work, int first_row, int rows)
      : loader_(operand, work, first_row, rows), conjugate_(operand.conjugate) {}

  FASTGEMM_DEVICE void fetch() { loader_.fetch_elements(runs_); }

  FASTGEMM_DEVICE void write(Tile& tile) const {
#pragma unroll
    for (int pass = 0; pass < Loader::kPasses; ++pass) {
      auto& place = kMajor == Major::k ? tile.at[Loader::along()][Loader::line(pass)]
                                       : tile.at[Loader::line(pass)][Loader::along()];
      place = conjugate_if(conjugate_, to_sum(runs_[pass].at[0]));
    }
  }

 private:
  Loader loader_;
  typename Loader::Runs runs_;
  bool conjugate_;
};

template <class Config>
class PlainTile {
  using Sum = SumOf<typename Config::Input>;
  using OperandA = PlainOperand<Config, Config::kMajorA, Config::kTileM>;
  using OperandB = PlainOperand<Config, Config::kMajorB, Config::kTileN>;
  // A thread has neighbouring rows, and every sixteenth column.
  static constexpr int kLanesAcross = 16;
  static constexpr int kRows = Config::kTileM * kLanesAcross / Config::kThreads;
  static constexpr int kCols = Config::kTileN / kLanesAcross;

 public:
  struct Shared {
    typename OperandA::Tile a;
    typename OperandB::Tile b;
  };

  FASTGEMM_DEVICE void multiply(const GemmArgs& args, const Work& work) {
    auto& shared = memory_as<Shared>(ptx::shared_memory());
    OperandA a(args.a, work, work.row, args.m);
    OperandB b(args.b, work, work.col, args.n);
    a.fetch();
    b.fetch();
#pragma unroll 1
    for (int left = work.k_count; left > 0; left -= Config::kTileK) {
      a.write(shared.a);
      b.write(shared.b);
      __syncthreads();
      if (left > Config::kTileK) {
        a.fetch();
        b.fetch();
      }
      add_products(shared);
      __syncthreads();
    }
  }

  FASTGEMM_DEVICE void store(const Epilogue& out, const Work& work) {
    with_output_type<typename Config::Input>(out, [&](auto type) {
#pragma unroll
      for (int j = 0; j < kCols; ++j) {
        const Target at{work.layer, work.row + mine_.row, work.col + mine_.col + j * kLanesAcross};
        store_runs<decltype(type)>(out, at, 1, sums_[j],
                                   [&](int i) { return at.row + i < out.m && at.col < out.n; });
      }
    });
  }

 private:
  // A tile's terms are summed apart, which keeps the running sums short.
  FASTGEMM_DEVICE void add_products(const Shared& shared) {
    constexpr int kRun = sizeof(Sum) < 16 ? 16 / sizeof(Sum) : 1;
    Sum parts[kCols][kRows] = {};
#pragma unroll(sizeof(Sum) < 8 ? Config::kTileK : 2)
    for (int l = 0; l < Config::kTileK; ++l) {
#pragma unroll
      for (int j = 0; j < kCols; ++j) {
        const Sum b = shared.b.at[l][mine_.col + j * kLanesAcross];
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          const auto& a = memory_as<Run<Sum, kRun>>(&shared.a.at[l][mine_.row + i / kRun * kRun]);
          parts[j][i] = multiply_add(a.at[i % kRun], b, parts[j][i]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kCols * kRows; ++i) {
      Sum& sum = sums_[i / kRows][i % kRows].at[0];
      sum = sum + parts[i / kRows][i % kRows];
    }
  }

  Position mine_{thread_index() / kLanesAcross * kRows, thread_index() % kLanesAcross};
  Run<Sum, 1> sums_[kCols][kRows] = {};
};

template <class Config>
inline constexpr int kBlocksToFit = Config::kWarps == 1 && sizeof(typename Config::Input) < 8
                                        ? 32
                                        : 512 / Config::kThreads;

template <class Config>
__global__ __launch_bounds__(Config::kThreads, kBlocksToFit<Config>) void plain_gemm(
    const __grid_constant__ GemmArgs args) {
  ptx::wait_for_earlier_kernels();
#pragma unroll 1
  for (std::uint32_t position = blockIdx.x; position < args.order.count(); position += gridDim.x) {
    const Work work = work_at<Config>(args, position);
    PlainTile<Config> tile;
    tile.multiply(args, work);
    tile.store(args.out, work);
  }
}

template <Format kFormat>
void launch_plain(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) {
  with_config<SimtRows, Family::simt, kFormat, Style::plain>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        constexpr int kSharedBytes = sizeof(typename PlainTile<Config>::Shared);
        static_assert(kSharedBytes <= Config::kSharedLimit);
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        launch<plain_gemm<Config>>(queue,
                                   {blocks_to_fill(queue, args.order.count(), kBlocksToFit<Config>),
                                    Config::kThreads, kSharedBytes},
                                   args);
      });
}

}  // namespace

FASTGEMM_LAUNCHER(simt, f32, plain, launch_plain<Format::f32>)
FASTGEMM_LAUNCHER(simt, f16, plain, launch_plain<Format::f16>)
FASTGEMM_LAUNCHER(simt, bf16, plain, launch_plain<Format::bf16>)
FASTGEMM_LAUNCHER(simt, f64, plain, launch_plain<Format::f64>)
FASTGEMM_LAUNCHER(simt, c32, plain, launch_plain<Format::c32>)
FASTGEMM_LAUNCHER(simt, c64, plain, launch_plain<Format::c64>)

}  // namespace fastgemm
