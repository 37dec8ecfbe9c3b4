// The SIMT kernel for a long A and a B of a few rows. It reads A once, straight into registers.
//
// A block owns 32 rows of A. Each thread takes 4 of them by 8 k at a time, and has the next such
// block on its way while it multiplies this one by every row of B, which the cache serves. At the
// end the threads that lie along k add up their sums.
#include "kernels/common/block_reader.cuh"
#include "kernels/common/config.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/common/work.cuh"
#include "kernels/simt/rows.h"

namespace fastgemm {
namespace {

template <class Config>
using WarpSums = float[Config::kWarps][Config::kTileN][Config::kTileM];

template <class Config>
class DotThread {
  struct BlockOfB {
    float at[Config::kTileN][kBlockDepth];
  };
  struct Step {
    RegisterBlock a;
    BlockOfB b;
  };

 public:
  static constexpr int kLanesAcross = Config::kTileM / kBlockRows;
  static_assert(Config::kTileK == Config::kThreads / kLanesAcross * kBlockDepth);

  FASTGEMM_DEVICE DotThread(const GemmArgs& args, const Work& work) : args_(args), work_(work) {}

  FASTGEMM_DEVICE void multiply() {
    const BlockReader a(args_.a, work_.batch, args_.m, work_.k_begin, work_.k_count);
    const int row = work_.row + first_row();
    int l = thread_index() / kLanesAcross * kBlockDepth;
    const auto is_whole = [&](int ahead) { return work_.k_count - l >= ahead + kBlockDepth; };
    if (a.has_whole_rows(row) && is_whole(0)) {
      // A single row of B is faster read when it is needed; several would then wait for each other.
      constexpr bool kReadsBAhead = Config::kTileN > 1;
      const auto read_ahead = [&](int at) {
        return Step{a.read_whole<Config::kMajorA>(row, at),
                    kReadsBAhead ? read_b(at, kBlockDepth) : BlockOfB{}};
      };
      const auto finish = [&](const Step& step) {
        add_products(step.a, kReadsBAhead ? step.b : read_b(l, kBlockDepth));
      };
      Step next = read_ahead(l);
#pragma unroll 2
      for (; is_whole(Config::kTileK); l += Config::kTileK) {
        const Step step = next;
        next = read_ahead(l + Config::kTileK);
        finish(step);
      }
      finish(next);
      if (work_.k_count - l <= Config::kTileK) return;
      l += Config::kTileK;
    }
#pragma unroll 1
    for (int left = work_.k_count - l; left > 0; left -= Config::kTileK) {
      add_products(a.read(row, work_.k_count - left), read_b(work_.k_count - left, left));
    }
  }

  FASTGEMM_DEVICE void share(WarpSums<Config>& warp_sums) const {
#pragma unroll
    for (int pair = 0; pair < Config::kTileN * kBlockRows; ++pair) {
      float sum = sums_[pair / kBlockRows][pair % kBlockRows];
#pragma unroll
      for (int lanes = kLanesAcross; lanes < kWarpSize; lanes *= 2)
        sum += ptx::shuffle_xor(sum, lanes);
      if (lane_index() < kLanesAcross) {
        warp_sums[thread_index() / kWarpSize][pair / kBlockRows][first_row() + pair % kBlockRows] =
            sum;
      }
    }
  }

 private:
  static FASTGEMM_DEVICE int first_row() { return thread_index() % kLanesAcross * kBlockRows; }

  FASTGEMM_DEVICE BlockOfB read_b(int l, int valid) const {
    const Operand b = known_as(args_.b, Config::kMajorB);
    const float* const first = ptx::opaque_global(start_of<const float>(b, work_.batch) +
                                                  b.offset(0, work_.col, work_.k_begin + l));
    BlockOfB block;
#pragma unroll
    for (int j = 0; j < Config::kTileN; ++j) {
      const int col = least(j, args_.n - 1 - work_.col);  // columns past the edge are never stored
#pragma unroll
      for (int each = 0; each < kBlockDepth; ++each)
        block.at[j][each] = each < valid ? first[b.offset(0, col, each)] : 0;
    }
    return block;
  }

  FASTGEMM_DEVICE void add_products(const RegisterBlock& a, const BlockOfB& b) {
#pragma unroll
    for (int pair = 0; pair < Config::kTileN * kBlockRows; ++pair) {
      const int i = pair % kBlockRows;
      const int j = pair / kBlockRows;
      float part = 0;  // apart from the running sum, to keep that short
#pragma unroll
      for (int each = 0; each < kBlockDepth; ++each)
        part = fmaf(a.at[i][each], b.at[j][each], part);
      sums_[j][i] += part;
    }
  }

  const GemmArgs& args_;
  const Work& work_;
  float sums_[Config::kTileN][kBlockRows] = {};
};

template <class Config>
__global__ __launch_bounds__(Config::kThreads) void dot_gemm(
    const __grid_constant__ GemmArgs args) {
  const Work work = work_at<Config>(args, blockIdx.x);
  auto& warp_sums = memory_as<WarpSums<Config>>(ptx::shared_memory());
  ptx::wait_for_earlier_kernels();
  DotThread<Config> thread(args, work);
  thread.multiply();
  thread.share(warp_sums);
  __syncthreads();

  const int row = thread_index() % Config::kTileM;
  const int col = thread_index() / Config::kTileM;
  if (col >= Config::kTileN || work.row + row >= args.m || work.col + col >= args.n) return;
  float total = 0;
#pragma unroll
  for (int warp = 0; warp < Config::kWarps; warp += 2) {
    total += warp_sums[warp][col][row] + warp_sums[warp + 1][col][row];
  }
  store_element<float>(args.out, in_c(args, {work.layer, work.row + row, work.col + col}), total);
}

}  // namespace

template <>
template <>
void Launchers<Family::simt>::run<Format::f32, Style::dot>(const KernelSpec& spec,
                                                           const Queue& queue,
                                                           const GemmArgs& gemm_args) {
  with_config<SimtRows, Family::simt, Format::f32, Style::dot>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        launch<dot_gemm<Config>>(
            queue, {args.order.count(), Config::kThreads, sizeof(WarpSums<Config>)}, args);
      });
}

}  // namespace fastgemm
