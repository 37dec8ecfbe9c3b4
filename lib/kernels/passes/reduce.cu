// Adds up the slices of k, always in the same order, and stores the result.
//
// A team of lanes owns 16 bytes of sums in a row. Many slices come with a small C, and then wider
// teams keep the GPU busy. The width sets the order of the sums, so it depends on the slices alone.
#include "kernels/common/epilogue.cuh"
#include "kernels/kernels.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxTeam = 32;
constexpr int kInFlight = 4;

struct TeamArgs {
  ReduceArgs reduce;
  int team;
  bool is_aligned;  // for whole runs, which a triangle may still cut
};

template <class Sum>
constexpr int kRun = 16 / sizeof(Sum);
template <class Sum>
using SumsOf = Run<Sum, kRun<Sum>>;

template <class Sum, class Sums = SumsOf<Sum>>
FASTGEMM_DEVICE Sums add_slices(const ReduceArgs& args, Target at, int first, int step) {
  const Output& partial = args.partial_sums;
  const Sum* const first_slice =
      static_cast<const Sum*>(partial.data) +
      partial.offset(std::int64_t{at.layer} * args.slices, at.row, at.col);
  Sums total{};
  for (; first < args.slices; first += kInFlight * step) {
    Sums runs[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int slice = first + i * step;
      if (slice < args.slices)
        runs[i] = memory_as<Sums>(first_slice + slice * partial.batch_stride);
    }
#pragma unroll
    for (int j = 0; j < kRun<Sum>; ++j)
      total.at[j] =
          total.at[j] + ((runs[0].at[j] + runs[1].at[j]) + (runs[2].at[j] + runs[3].at[j]));
  }
  return total;
}

template <class T>
FASTGEMM_DEVICE void store_total(const Epilogue& out, Target at, bool is_whole_run,
                                 const SumsOf<SumOf<T>>& total) {
  constexpr int kLength = kRun<SumOf<T>>;
  if (is_whole_run && out.n - at.col >= kLength) {
    SumsOf<SumOf<T>> whole[1] = {total};
    return store_runs<T>(out, at, 0, whole, [](int /*i*/) { return true; });
  }
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    if (i < out.n - at.col) store_element<T>(out, {at.layer, at.row, at.col + i}, total.at[i]);
  }
}

template <class T>
__global__ __launch_bounds__(kThreads) void reduce_slices(const __grid_constant__ TeamArgs teams) {
  using Sum = SumOf<T>;
  const ReduceArgs& args = teams.reduce;
  ptx::wait_for_earlier_kernels();

  const int runs_per_warp = kWarpSize / teams.team;
  const int member = lane_index() / runs_per_warp;
  const std::int64_t runs_per_row = ceil_div(args.out.n, kRun<Sum>);
  const std::int64_t runs = runs_per_row * args.out.m * args.batch;
  constexpr int kWarps = kThreads / kWarpSize;
  for (std::int64_t first =
           (std::int64_t{blockIdx.x} * kWarps + thread_index() / kWarpSize) * runs_per_warp;
       first < runs; first += std::int64_t{gridDim.x} * kWarps * runs_per_warp) {
    const std::int64_t run = first + lane_index() % runs_per_warp;
    const std::int64_t line = run / runs_per_row;
    const Target at{static_cast<int>(line / args.out.m), static_cast<int>(line % args.out.m),
                    static_cast<int>(run % runs_per_row) * kRun<Sum>};
    const bool has_first = is_inside(args.out.triangle, at.row, at.col);
    const bool has_last =
        is_inside(args.out.triangle, at.row, std::int64_t{at.col} + kRun<Sum> - 1);
    const bool exists = run < runs && (has_first || has_last);
    auto total = exists ? add_slices<Sum>(args, at, member, teams.team) : SumsOf<Sum>{};
    for (int lanes = runs_per_warp; lanes < kWarpSize; lanes *= 2) {
#pragma unroll
      for (Sum& sum : total.at) {
        if constexpr (kIsComplex<Sum>) {
          sum = sum + Sum{ptx::shuffle_xor(sum.re, lanes), ptx::shuffle_xor(sum.im, lanes)};
        } else {
          sum += ptx::shuffle_xor(sum, lanes);
        }
      }
    }
    if (exists && member == 0)
      store_total<T>(args.out, at, teams.is_aligned && has_first && has_last, total);
  }
}

}  // namespace

void launch_reduce(const Queue& queue, const ReduceArgs& args) {
  constexpr int kBlocksPerMultiprocessor = 8;
  const std::int64_t runs =
      std::int64_t{ceil_div(args.out.n, 16 / size_of(sum_of(args.out.c.type)))} * args.out.m *
      args.batch;
  int team = 1;
  while (team < kMaxTeam && 3 * kInFlight * team < 2 * args.slices) team *= 2;
  const std::int64_t blocks =
      blocks_to_fill(queue, ceil_div(runs * team, kThreads), kBlocksPerMultiprocessor);
  const int run_bytes = std::min(4 * size_of(args.out.c.type), 16);
  const bool is_aligned =
      lines_aligned(args.out.c, run_bytes) && lines_aligned(args.out.fusion.addend, run_bytes);
  with_type(args.out.c.type, [&]<class T>(T /*type*/) {
    if constexpr (!std::is_same_v<T, Complex<float>>)
      launch<reduce_slices<T>>(queue, {blocks, kThreads}, TeamArgs{args, team, is_aligned});
  });
}

const void* sample_kernel() { return reinterpret_cast<const void*>(&reduce_slices<float>); }

}  // namespace fastgemm
