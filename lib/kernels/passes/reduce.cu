// Adds up the slices of k, always in the same order, and stores the result.
//
// A team of lanes owns four columns of a row. Teams are one lane wide unless C is so small, and the
// slices so many, that the card would stand idle.
#include "kernels/kernels.h"
#include "kernels/split/guard.cuh"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kRun = 4;
constexpr int kMaxTeam = 8;

struct TeamArgs {
  ReduceArgs reduce;
  int team;
};

struct Total {
  Run<float, kRun> sum;
  Run<float, kRun> magnitude;
};

FASTGEMM_DEVICE Total add_slices(const ReduceArgs& args, Target at, int first, int step) {
  const Output& partial = args.partial_sums;
  const float* const first_slice =
      static_cast<const float*>(partial.data) +
      partial.offset(std::int64_t{at.layer} * args.slices, at.row, at.col);
  Total total{};
#pragma unroll 4
  for (int slice = first; slice < args.slices; slice += step) {
    const auto run = memory_as<Run<float, kRun>>(first_slice + slice * partial.batch_stride);
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      total.sum.at[i] += run.at[i];
      total.magnitude.at[i] += fabsf(run.at[i]);
    }
  }
  return total;
}

// Applies the guard, and returns a bit for each of the run's columns that is to be stored.
FASTGEMM_DEVICE std::uint32_t columns_to_store(const ReduceArgs& args, Target at, Total& total) {
  const Guard& guard = args.guard;
  const std::uint32_t inside = (1U << least(args.out.n - at.col, kRun)) - 1;
  const int shift = at.col % kMarksPerWord;
  if (args.only_marked) return inside & *guard.marks.word(at.layer, at.row, at.col) >> shift;
  if (!guard.unscales) return inside;

  const RowSummary a = guard.a.rows[at.layer * guard.a.batch_stride + at.row];
  const RowSummary* const b = guard.b.rows + at.layer * guard.b.batch_stride;
  std::uint32_t marked = 0;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    float& sum = total.sum.at[i];
    sum = resolve(guard, a, b[least(at.col + i, args.out.n - 1)], sum, total.magnitude.at[i]);
    if (sum != sum && guard.checks) marked |= inside & 1U << i;
  }
  if (marked != 0) set_marks(guard.marks, at, marked << shift);
  return inside & ~marked;
}

FASTGEMM_DEVICE void store_columns(const Epilogue& out, Target at, const Run<float, kRun>& sums,
                                   std::uint32_t columns) {
  with_type(out.c.type, [&](auto type) {
    using T = decltype(type);
    if (out.aligned && columns == (1U << kRun) - 1) {
      const Run<float, kRun> whole[1] = {sums};
      return store_runs<T>(out, at, 0, whole, [](int) { return true; });
    }
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const Run<float, 1> single[1] = {{sums.at[i]}};
      store_runs<T>(out, {at.layer, at.row, at.col + i}, 0, single,
                    [&](int) { return (columns >> i & 1U) != 0; });
    }
  });
}

__global__ __launch_bounds__(kThreads) void reduce_slices(const __grid_constant__ TeamArgs teams) {
  const ReduceArgs& args = teams.reduce;
  ptx::wait_for_earlier_kernels();
  if (args.only_marked && *args.guard.marks.any == 0) return;

  const int runs_per_warp = kWarpSize / teams.team;
  const int member = lane_index() / runs_per_warp;
  const std::int64_t runs_per_row = ceil_div(args.out.n, kRun);
  const std::int64_t runs = runs_per_row * args.out.m * args.batch;
  constexpr int kWarps = kThreads / kWarpSize;
  for (std::int64_t first =
           (std::int64_t{blockIdx.x} * kWarps + thread_index() / kWarpSize) * runs_per_warp;
       first < runs; first += std::int64_t{gridDim.x} * kWarps * runs_per_warp) {
    const std::int64_t run = first + lane_index() % runs_per_warp;
    const std::int64_t line = run / runs_per_row;
    const Target at{static_cast<int>(line / args.out.m), static_cast<int>(line % args.out.m),
                    static_cast<int>(run % runs_per_row) * kRun};
    Total total = run < runs ? add_slices(args, at, member, teams.team) : Total{};
    for (int lanes = runs_per_warp; lanes < kWarpSize; lanes *= 2) {
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        total.sum.at[i] += ptx::shuffle_xor(total.sum.at[i], lanes);
        total.magnitude.at[i] += ptx::shuffle_xor(total.magnitude.at[i], lanes);
      }
    }
    if (run < runs && member == 0) {
      const std::uint32_t columns = columns_to_store(args, at, total);
      store_columns(args.out, at, total.sum, columns);
    }
  }
}

}  // namespace

void launch_reduce(const Queue& queue, const ReduceArgs& args) {
  constexpr int kBlocksPerMultiprocessor = 8;
  const std::int64_t runs = std::int64_t{ceil_div(args.out.n, kRun)} * args.out.m * args.batch;
  const std::int64_t room = std::int64_t{queue.device->multiprocessors} * 4 * kThreads;
  int team = 1;
  while (team < kMaxTeam && 4 * team < args.slices && 2 * runs * team <= room) team *= 2;
  const std::int64_t blocks =
      blocks_to_fill(queue, ceil_div(runs * team, kThreads), kBlocksPerMultiprocessor);
  launch<reduce_slices>(queue, {blocks, kThreads}, TeamArgs{args, team});
}

const void* sample_kernel() { return reinterpret_cast<const void*>(&reduce_slices); }

}  // namespace fastgemm
