// The split pre-pass: reads A and B once, in any layout, and writes them as K-major halves.
//
// A row cannot be scaled before its peak is known, so a cluster of blocks owns a strip of a few
// rows, over a whole slice of k. It sweeps along k to find the peaks, then back again to split.
// Strips are sized so that the second sweep finds its values in registers, or else in the L2 cache.
#include <bit>

#include "kernels/common/block_reader.cuh"
#include "kernels/kernels.h"
#include "kernels/ptx/cluster.cuh"
#include "kernels/split/arithmetic.cuh"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxStripRows = kWarpSize * kBlockRows;
constexpr unsigned kMaxCluster = 8;

struct SplitJob {
  RepackArgs matrix;
  Summaries summaries;
  int lanes_across;  // threads side by side in a strip; the rest lie along k
  unsigned strips_per_slice;
  unsigned strips;
};

struct SplitArgs {
  SplitJob jobs[2];
  unsigned slices;
  std::int64_t k_per_slice;
  Marks marks;
  float tolerance;
};

// What a block has found in each row of its strip. `loss` gathers in the first block.
struct StripTotals {
  unsigned long long loss[kMaxStripRows];  // NOLINT(google-runtime-int): as atomicAdd spells it
  std::uint32_t has_lows[kMaxStripRows];
  std::uint32_t peak[kMaxStripRows];
  std::uint32_t nonzeros[kMaxStripRows];
  std::uint32_t cluster_peak[kMaxStripRows];
  std::uint32_t cluster_nonzeros[kMaxStripRows];
};

FASTGEMM_DEVICE void clear_marks(const Marks& marks) {
  const std::int64_t step = std::int64_t{gridDim.x} * kThreads;
  for (std::int64_t i = std::int64_t{blockIdx.x} * kThreads + thread_index();
       i <= marks.any - marks.words; i += step) {
    marks.words[i] = 0;
  }
}

// One thread's part in a strip: four rows, and eight k of every `step_`.
class StripThread {
 public:
  FASTGEMM_DEVICE StripThread(const SplitArgs& args, const SplitJob& job, unsigned strip)
      : job_(job),
        copy_(static_cast<int>(strip / job.strips_per_slice / args.slices)),
        slice_(static_cast<int>(strip / job.strips_per_slice % args.slices)),
        first_row_(static_cast<int>(strip % job.strips_per_slice) * strip_rows()),
        k_begin_(static_cast<int>(slice_ * args.k_per_slice)),
        k_count_(static_cast<int>(least<std::int64_t>(args.k_per_slice, job.matrix.k - k_begin_))),
        my_rows_(thread_index() % job.lanes_across * kBlockRows),
        step_(ptx::cluster_size() * kThreads / job.lanes_across * kBlockDepth),
        l_((ptx::cluster_rank() * kThreads + thread_index()) / job.lanes_across * kBlockDepth) {}

  FASTGEMM_DEVICE int strip_rows() const { return job_.lanes_across * kBlockRows; }

  FASTGEMM_DEVICE void find_peaks(StripTotals& totals) {
    std::uint32_t peak[kBlockRows] = {};
    std::uint32_t nonzeros[kBlockRows] = {};
    for (; l_ < round_up(k_count_, kSplitGroup); l_ += step_) {
      read();
#pragma unroll
      for (int i = 0; i < kBlockRows; ++i) {
#pragma unroll
        for (const float value : block_.at[i]) {
          peak[i] = greatest(peak[i], magnitude_bits(value));
          nonzeros[i] += value != 0 ? 1 : 0;
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i) {
      for (int lanes = kWarpSize / 2; lanes >= job_.lanes_across; lanes /= 2) {
        peak[i] = greatest(peak[i], ptx::shuffle_xor(peak[i], lanes));
        nonzeros[i] += ptx::shuffle_xor(nonzeros[i], lanes);
      }
      if (lane_index() < job_.lanes_across) {
        atomicMax(&totals.peak[my_rows_ + i], peak[i]);
        atomicAdd(&totals.nonzeros[my_rows_ + i], nonzeros[i]);
      }
    }
  }

  // Starts with the values that find_peaks read last. Returns whether it reported any loss.
  FASTGEMM_DEVICE bool split_backwards(StripTotals& totals, float allowance) {
    const RepackArgs& matrix = job_.matrix;
    StripTotals* const gathered = ptx::in_block(&totals, 0);
    bool lossy = false;
    for (l_ -= step_; l_ >= 0; l_ -= step_) {
      const int l = k_begin_ + l_;
      Half* high =
          static_cast<Half*>(matrix.to.data) +
          matrix.to.offset(copy_, first_row_ + my_rows_, l / kSplitGroup * kSplitGroup + l);
#pragma unroll
      for (int i = 0; i < kBlockRows; ++i, high += matrix.to.ld) {
        const int row = my_rows_ + i;
        if (first_row_ + row >= matrix.rows) break;
        SplitPair pairs[kBlockDepth / 2];
        const PowerOfTwo scale = PowerOfTwo::of(scale_exponent(totals.cluster_peak[row]));
        split_values(block_.at[i], scale, pairs);
        memory_as<Run<std::uint32_t, 4>>(high) = {pairs[0].high, pairs[1].high, pairs[2].high,
                                                  pairs[3].high};
        memory_as<Run<std::uint32_t, 4>>(high + kSplitGroup) = {pairs[0].low, pairs[1].low,
                                                                pairs[2].low, pairs[3].low};
        const std::uint32_t loss = loss_of_values(block_.at[i], scale, allowance);
        if (loss != 0) atomicAdd(&gathered->loss[row], loss);
        lossy |= loss != 0;
        // It only steers rounding, so the start of the row can speak for all of it.
        if (l_ < kSplitGroup &&
            ((pairs[0].low | pairs[1].low | pairs[2].low | pairs[3].low) & kPairMagnitudes) != 0) {
          atomicOr(&totals.has_lows[row], 1U);
        }
      }
      if (l_ >= step_) read(-step_);
    }
    return lossy;
  }

  FASTGEMM_DEVICE void summarise(const StripTotals& totals, int row) const {
    if (first_row_ + row >= job_.matrix.rows) return;
    job_.summaries.of(copy_, slice_)[first_row_ + row] =
        summarise_row(totals.cluster_peak[row], totals.loss[row], totals.cluster_nonzeros[row],
                      totals.has_lows[row] != 0);
  }

 private:
  FASTGEMM_DEVICE void read(int ahead = 0) {
    block_ = BlockReader(job_.matrix.from, copy_, job_.matrix.rows, k_begin_, k_count_)
                 .read(first_row_ + my_rows_, l_ + ahead);
  }

  const SplitJob& job_;
  int copy_;
  int slice_;
  int first_row_;
  int k_begin_;
  int k_count_;
  int my_rows_;
  int step_;
  int l_;
  RegisterBlock block_{};
};

FASTGEMM_DEVICE void gather_peaks(StripTotals& totals, int row) {
  std::uint32_t peak = 0;
  std::uint32_t nonzeros = 0;
#pragma unroll
  for (int rank = 0; rank < static_cast<int>(kMaxCluster); ++rank) {
    if (rank >= ptx::cluster_size()) continue;
    const StripTotals* const theirs = ptx::in_block(&totals, rank);
    peak = greatest(peak, theirs->peak[row]);
    nonzeros += theirs->nonzeros[row];
  }
  totals.cluster_peak[row] = peak;
  totals.cluster_nonzeros[row] = nonzeros;
}

__global__ __launch_bounds__(kThreads,
                             3) void split_operands(const __grid_constant__ SplitArgs args) {
  const unsigned strip = blockIdx.x / static_cast<unsigned>(ptx::cluster_size());
  const bool second = strip >= args.jobs[0].strips;
  StripThread thread(args, args.jobs[second ? 1 : 0], second ? strip - args.jobs[0].strips : strip);
  auto& totals = memory_as<StripTotals>(ptx::shared_memory());
  const int row = thread_index();
  const bool keeps_a_row = row < thread.strip_rows();
  if (keeps_a_row)
    totals.loss[row] = totals.has_lows[row] = totals.peak[row] = totals.nonzeros[row] = 0;
  __syncthreads();
  ptx::wait_for_earlier_kernels();
  clear_marks(args.marks);

  thread.find_peaks(totals);
  ptx::sync_cluster();
  if (keeps_a_row) gather_peaks(totals, row);
  __syncthreads();
  ptx::sync_cluster(thread.split_backwards(totals, allowance_for(args.tolerance)));
  if (keeps_a_row && ptx::cluster_rank() == 0) thread.summarise(totals, row);
}

// An MN-major strip must be a cache line wide to be read well.
unsigned fewest_lanes_across(const RepackArgs& matrix) {
  return matrix.from.major == Major::mn ? 8 : 1;
}

}  // namespace

void launch_split(const Queue& queue, const RepackArgs& a, const RepackArgs& b,
                  const GemmArgs& gemm) {
  const unsigned lanes_along =
      std::bit_ceil(static_cast<unsigned>(ceil_div(gemm.k_per_slice, kBlockDepth)));
  const std::int64_t blocks_per_strip =
      ceil_div(std::int64_t{lanes_along} * greatest(fewest_lanes_across(a), fewest_lanes_across(b)),
               kThreads);
  const auto cluster = static_cast<unsigned>(
      queue.device->sm90_features ? least<std::int64_t>(blocks_per_strip, kMaxCluster) : 1);

  const auto job = [&](const RepackArgs& matrix, const Summaries& summaries) {
    const auto lanes_across = static_cast<int>(least<unsigned>(
        greatest(cluster * kThreads / lanes_along, fewest_lanes_across(matrix)), kWarpSize));
    const auto strips = static_cast<unsigned>(ceil_div(matrix.rows, lanes_across * kBlockRows));
    return SplitJob{matrix, summaries, lanes_across, strips,
                    strips * static_cast<unsigned>(matrix.copies * gemm.slices)};
  };
  const Guard& guard = gemm.guard;
  const SplitArgs args{{job(a, guard.a), job(b, guard.b)},
                       static_cast<unsigned>(gemm.slices),
                       gemm.k_per_slice,
                       guard.marks,
                       guard.tolerance};
  const std::int64_t strips = std::int64_t{args.jobs[0].strips} + args.jobs[1].strips;
  launch<split_operands>(
      queue, {strips * cluster, kThreads, sizeof(StripTotals), static_cast<int>(cluster)}, args);
}

}  // namespace fastgemm
