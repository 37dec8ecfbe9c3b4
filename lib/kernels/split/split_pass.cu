// The split pre-pass: reads A and B once, in any layout, and writes them as K-major halves.
//
// A row cannot be scaled before its peak is known, so a cluster of blocks owns a strip of a few
// whole rows. It sweeps along k to find the peaks, then back again to split. Strips are sized so
// that the second sweep finds its values in registers, or else in the L2 cache.
#include <bit>
#include <cstdlib>

#include "kernels/common/block_reader.cuh"
#include "kernels/ptx/cluster.cuh"
#include "kernels/split/arithmetic.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxStripRows = kWarpSize * kBlockRows;
constexpr unsigned kMaxCluster = 8;

struct SplitJob {
  RepackArgs matrix;
  Summaries summaries;
  bool aligned;
  int lanes_across;  // threads side by side in a strip; the rest lie along k
  unsigned strips_per_copy;
  unsigned strips;
};

struct SplitArgs {
  SplitJob jobs[2];
  Marks marks;
  float tolerance;
};

struct StripTotals {
  unsigned long long loss[kMaxStripRows];  // NOLINT(google-runtime-int): as atomicAdd spells it
  std::uint32_t peak[kMaxStripRows];
  std::uint32_t nonzeros[kMaxStripRows];
};

FASTGEMM_DEVICE void clear_marks(const Marks& marks) {
  const std::int64_t step = std::int64_t{gridDim.x} * kThreads;
  for (std::int64_t i = std::int64_t{blockIdx.x} * kThreads + thread_index();
       i <= marks.any - marks.words; i += step) {
    marks.words[i] = 0;
  }
}

// Writes eight values of a row, and returns their loss.
FASTGEMM_DEVICE std::uint32_t split_run(Half* high, const float (&values)[kBlockDepth],
                                        PowerOfTwo scale, float allowance) {
  Run<std::uint32_t, kBlockDepth / 2> highs;
  Run<std::uint32_t, kBlockDepth / 2> lows;
  float smallest = kLeastLossless;
#pragma unroll
  for (int i = 0; i < kBlockDepth; i += 2) {
    const float first = scale.times(values[i]);
    const float second = scale.times(values[i + 1]);
    const SplitPair pair = split_pair(first, second);
    highs.at[i / 2] = pair.high;
    lows.at[i / 2] = pair.low;
    smallest = fminf(smallest, fminf(fabsf(first), fabsf(second)));
  }
  memory_as<decltype(highs)>(high) = highs;
  memory_as<decltype(lows)>(high + kSplitGroup) = lows;

  std::uint32_t loss = 0;
  if (smallest < kLeastLossless) {
#pragma unroll
    for (const float value : values) {
      if (value != 0) loss += loss_of(scale.times(value), allowance);
    }
  }
  return loss;
}

__global__ __launch_bounds__(kThreads,
                             3) void split_operands(const __grid_constant__ SplitArgs args) {
  const int cluster = ptx::cluster_size();
  unsigned strip = blockIdx.x / static_cast<unsigned>(cluster);
  const bool second = strip >= args.jobs[0].strips;
  if (second) strip -= args.jobs[0].strips;
  const SplitJob& job = args.jobs[second ? 1 : 0];
  const RepackArgs& matrix = job.matrix;

  const int strip_rows = job.lanes_across * kBlockRows;
  const int copy = static_cast<int>(strip / job.strips_per_copy);
  const int first_row = static_cast<int>(strip % job.strips_per_copy) * strip_rows;
  const int my_rows = thread_index() % job.lanes_across * kBlockRows;
  const int depth_per_block = kThreads / job.lanes_across * kBlockDepth;
  const int first_l =
      ptx::cluster_rank() * depth_per_block + thread_index() / job.lanes_across * kBlockDepth;
  const int step = cluster * depth_per_block;
  const int padded_k = round_up(matrix.k, kSplitGroup);
  const auto read = [&](int l) {
    return read_block(matrix, job.aligned, copy, first_row + my_rows, l);
  };

  auto& totals = memory_as<StripTotals>(ptx::shared_memory());
  if (thread_index() < strip_rows) {
    totals.loss[thread_index()] = 0;
    totals.peak[thread_index()] = 0;
    totals.nonzeros[thread_index()] = 0;
  }
  __syncthreads();
  ptx::wait_for_earlier_kernels();
  clear_marks(args.marks);

  RegisterBlock block{};
  std::uint32_t peak[kBlockRows] = {};
  std::uint32_t nonzeros[kBlockRows] = {};
  int l = first_l;
  for (; l < padded_k; l += step) {
    block = read(l);
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i) {
#pragma unroll
      for (const float value : block.at[i]) {
        peak[i] = greatest(peak[i], magnitude_bits(value));
        nonzeros[i] += value != 0 ? 1 : 0;
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kBlockRows; ++i) {
    for (int lanes = kWarpSize / 2; lanes >= job.lanes_across; lanes /= 2) {
      peak[i] = greatest(peak[i], ptx::shuffle_xor(peak[i], lanes));
      nonzeros[i] += ptx::shuffle_xor(nonzeros[i], lanes);
    }
    if (lane_index() < job.lanes_across) {
      atomicMax(&totals.peak[my_rows + i], peak[i]);
      atomicAdd(&totals.nonzeros[my_rows + i], nonzeros[i]);
    }
  }
  ptx::sync_cluster();

  // One thread for each row gathers the other blocks' findings. Raising a peak while they read it
  // would be harmless, but the copy keeps the race checker quiet.
  auto& strip_peak = memory_as<std::uint32_t[kMaxStripRows]>(&totals + 1);
  std::uint32_t row_nonzeros = 0;
  if (thread_index() < strip_rows) {
    std::uint32_t row_peak = 0;
#pragma unroll
    for (int rank = 0; rank < static_cast<int>(kMaxCluster); ++rank) {
      if (rank >= cluster) continue;
      const StripTotals* const theirs = ptx::in_block(&totals, rank);
      row_peak = greatest(row_peak, theirs->peak[thread_index()]);
      row_nonzeros += theirs->nonzeros[thread_index()];
    }
    strip_peak[thread_index()] = row_peak;
  }
  __syncthreads();

  Half* const packed =
      static_cast<Half*>(matrix.to.data) + matrix.to.offset(copy, first_row + my_rows, 0);
  for (l -= step; l >= first_l; l -= step) {
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i) {
      if (first_row + my_rows + i >= matrix.rows) continue;
      const std::uint32_t loss = split_run(
          packed + i * matrix.to.ld + l / kSplitGroup * kSplitGroup + l, block.at[i],
          PowerOfTwo::of(scale_exponent(strip_peak[my_rows + i])), allowance_for(args.tolerance));
      if (loss != 0) atomicAdd(&ptx::in_block(&totals, 0)->loss[my_rows + i], loss);
    }
    if (l != first_l) block = read(l - step);
  }
  ptx::sync_cluster();

  const int row = first_row + thread_index();
  if (ptx::cluster_rank() == 0 && thread_index() < strip_rows && row < matrix.rows) {
    job.summaries.rows[copy * job.summaries.batch_stride + row] =
        summarise_row(strip_peak[thread_index()], totals.loss[thread_index()], row_nonzeros);
  }
}

// An MN-major strip must be a cache line wide to be read well.
unsigned fewest_lanes_across(const RepackArgs& matrix) {
  const char* knob = std::getenv("FG_ACROSS");
  return matrix.from.major == Major::mn ? (knob ? std::atoi(knob) : 8) : 1;
}

}  // namespace

void launch_split(const Queue& queue, const RepackArgs& a, const RepackArgs& b,
                  const Guard& guard) {
  const unsigned lanes_along = std::bit_ceil(static_cast<unsigned>(ceil_div(a.k, kBlockDepth)));
  const std::int64_t blocks_per_strip =
      ceil_div(std::int64_t{lanes_along} * greatest(fewest_lanes_across(a), fewest_lanes_across(b)),
               kThreads);
  const char* knob = std::getenv("FG_CLUSTER");
  const auto cluster = static_cast<unsigned>(
      queue.device->sm90_features
          ? least<std::int64_t>(blocks_per_strip, knob ? std::atoi(knob) : kMaxCluster)
          : 1);

  const auto job = [&](const RepackArgs& matrix, const Summaries& summaries) {
    const auto lanes_across = static_cast<int>(least<unsigned>(
        greatest(cluster * kThreads / lanes_along, fewest_lanes_across(matrix)), kWarpSize));
    const auto strips = static_cast<unsigned>(ceil_div(matrix.rows, lanes_across * kBlockRows));
    return SplitJob{matrix,       summaries, lines_aligned(matrix.from, sizeof(float), kChunkBytes),
                    lanes_across, strips,    strips * static_cast<unsigned>(matrix.copies)};
  };
  const SplitArgs args{{job(a, guard.a), job(b, guard.b)}, guard.marks, guard.tolerance};
  const std::int64_t strips = std::int64_t{args.jobs[0].strips} + args.jobs[1].strips;
  constexpr int kSharedBytes = sizeof(StripTotals) + kMaxStripRows * sizeof(std::uint32_t);
  launch<split_operands>(
      queue, {strips * cluster, kThreads, kSharedBytes, static_cast<int>(cluster)}, args);
}

}  // namespace fastgemm
