// The SIMT kernel for a few very long dot products. A tile of any other kernel would be nearly
// empty, so here every thread has the whole 2 x 2 tile, and its own share of k.
#include "kernels/common/config.cuh"
#include "kernels/common/store_runs.cuh"
#include "kernels/common/work.cuh"
#include "kernels/simt/rows.h"

namespace fastgemm {
namespace {

constexpr int kSide = 2;

// Loads a thread's `kCount` values of each row, kThreads apart.
template <class Config, Major kMajor, int kCount>
class DeepOperand {
  using T = typename Config::Input;

 public:
  FASTGEMM_DEVICE DeepOperand(const Operand& operand, const Work& work, int first_row, int rows)
      : operand_(known_as(operand, kMajor)),
        first_(start_of<const T>(operand, work.batch) +
               operand_.offset(0, first_row, work.k_begin + thread_index())),
        rows_(rows - first_row) {}

  FASTGEMM_DEVICE void load(int first_l, int k_left) {
#pragma unroll
    for (int i = 0; i < kSide * kCount; ++i) {
      const int l = i / kSide * Config::kThreads;
      const bool exists = i % kSide < rows_ && l < k_left;
      values_[i] = exists ? first_[operand_.offset(0, i % kSide, first_l + l)] : T{};
    }
  }

  FASTGEMM_DEVICE SumOf<T> at(int row, int step) const {
    return to_sum(values_[step * kSide + row]);
  }

 private:
  Operand operand_;
  const T* first_;
  int rows_;
  T values_[kSide * kCount];
};

template <class Config>
__global__ __launch_bounds__(Config::kThreads,
                             4) void deep_gemm(const __grid_constant__ GemmArgs args) {
  using Sum = SumOf<typename Config::Input>;
  constexpr int kSteps =
      32 / sizeof(typename Config::Input);  // enough bytes under way to hide their wait
  const Work work = work_at<Config>(args, blockIdx.x);
  ptx::wait_for_earlier_kernels();
  DeepOperand<Config, Config::kMajorA, kSteps> a(args.a, work, work.row, args.m);
  DeepOperand<Config, Config::kMajorB, kSteps> b(args.b, work, work.col, args.n);
  Sum sums[kSide * kSide] = {};
#pragma unroll 1
  for (int left = work.k_count; left > 0; left -= kSteps * Config::kThreads) {
    a.load(work.k_count - left, left - thread_index());
    b.load(work.k_count - left, left - thread_index());
#pragma unroll
    for (int i = 0; i < kSide * kSide; ++i) {
      Sum part = 0;
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        part = multiply_add(a.at(i / kSide, step), b.at(i % kSide, step), part);
      sums[i] += part;
    }
  }

  auto& of_warps = memory_as<Sum[Config::kWarps][kSide * kSide]>(ptx::shared_memory());
#pragma unroll
  for (int i = 0; i < kSide * kSide; ++i) {
#pragma unroll
    for (int lanes = 1; lanes < kWarpSize; lanes *= 2) sums[i] += ptx::shuffle_xor(sums[i], lanes);
    if (lane_index() == 0) of_warps[thread_index() / kWarpSize][i] = sums[i];
  }
  __syncthreads();
  const Target at{work.layer, work.row + thread_index() / kSide, work.col + thread_index() % kSide};
  if (thread_index() >= kSide * kSide || at.row >= args.m || at.col >= args.n) return;
  Sum total = 0;
  for (const auto& warp : of_warps) total += warp[thread_index()];
  with_output_type<typename Config::Input>(
      args.out, [&](auto type) { store_element<decltype(type)>(args.out, at, total); });
}

template <Format kFormat>
void launch_deep(const KernelSpec& spec, const Queue& queue, const GemmArgs& gemm_args) {
  with_config<SimtRows, Family::simt, kFormat, Style::deep>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        static_assert(Config::kTileM == kSide && Config::kTileN == kSide);
        const GemmArgs args = with_tile_order<Config>(gemm_args);
        launch<deep_gemm<Config>>(
            queue, {args.order.count(), Config::kThreads, Config::kSharedLimit}, args);
      });
}

}  // namespace

FASTGEMM_LAUNCHER(simt, f32, deep, launch_deep<Format::f32>)
FASTGEMM_LAUNCHER(simt, f16, deep, launch_deep<Format::f16>)
FASTGEMM_LAUNCHER(simt, bf16, deep, launch_deep<Format::bf16>)
FASTGEMM_LAUNCHER(simt, f64, deep, launch_deep<Format::f64>)

}  // namespace fastgemm
