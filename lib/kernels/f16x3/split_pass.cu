// The split pre-pass: reads A and B once, in any layout, and writes them as K-major halves.
//
// A row cannot be scaled before its peak is known, so a team of threads owns a strip of a few rows,
// over a whole slice of k. It sweeps along k to find the peaks, then back again to split. Strips
// are sized so that the second sweep finds its values in registers, or else in the cache. An
// MN-major strip must be 64 bytes wide to be read well, so its team is a cluster; a K-major one's
// is a block.
#include <algorithm>
#include <bit>

#include "kernels/common/block_reader.cuh"
#include "kernels/f16x3/arithmetic.cuh"
#include "kernels/f16x3/short_sums.cuh"
#include "kernels/kernels.h"
#include "kernels/ptx/cluster.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kMaxStripRows = kWarpSize * kBlockRows;
constexpr int kMaxCluster = 8;

struct SplitJob {
  RepackArgs matrix;
  Summaries summaries;
  // A team's threads form a grid: 2^across_bits side by side, and 2^along_bits along k in
  // each of its blocks.
  int across_bits;
  int along_bits;
  unsigned strips_per_slice;
  unsigned strips;
  unsigned blocks;  // in whole clusters
  int group;
};

struct SplitArgs {
  SplitJob jobs[2];
  unsigned slices;
  std::int64_t k_per_slice;
  Tolerances tolerances;
  Run<std::uint32_t, 4>* zeroed;
  std::int64_t zeroed_vectors;
};

constexpr std::uint32_t kOneExponent = 1U << 20;
constexpr std::uint32_t kLongFractions = 1U << 16;

// What the first sweep finds in a row.
struct alignas(16) Sweep {
  std::uint32_t peak;
  std::uint32_t nonzeros;
  std::uint32_t grain;
  std::uint32_t exponents;  // of some runs' peaks: their sum, plus kOneExponent for each
};

constexpr Sweep empty_sweep() { return {0, 0, kGrainOfZero, 0}; }

// What a block has found in a row of its strip.
struct RowTotals {
  Sweep sweep;
  // For the second sweep.
  PowerOfTwo scale;
  LossLimits limits;
  // From the second, gathered in the team's first block.
  unsigned long long loss;       // NOLINT(google-runtime-int): as atomicAdd spells it
  unsigned long long vanishing;  // NOLINT(google-runtime-int)
  std::uint32_t smallest_lossy;
  std::uint32_t subnormal_halves;  // about how many
  std::uint32_t terms;  // how many were listed, plus kLongFractions for each run that has such
  bool may_be_short;
  bool has_low_halves;  // from the first sweep
};

// What a thread has found in a row, in the second sweep. Most find nothing, so it is not worth
// registers.
struct Losses {
  std::uint32_t units;
  std::uint32_t vanishing_units;
  std::uint32_t smallest;
  std::uint32_t subnormal_halves;
};

struct Shared {
  RowTotals totals[kMaxStripRows];
  Losses losses[kBlockRows][kThreads];
  int terms[kMaxStripRows][kMostShortTerms];  // their k, in any order, in the team's first block
};

// Most products have one layer, and a thread has so little to do that a division shows.
FASTGEMM_DEVICE unsigned quotient(unsigned value, unsigned divisor) {
  return __builtin_expect(value < divisor, 1) ? 0 : value / divisor;
}

// One thread's part in a strip. At each step it holds a RegisterBlock: four runs of eight k, which
// lie in one row of a K-major operand, and in four rows of an MN-major one.
template <Major kMajor>
class StripThread {
  static constexpr bool kByK = kMajor == Major::k;
  static constexpr int kRows = kByK ? 1 : kBlockRows;

 public:
  FASTGEMM_DEVICE StripThread(const SplitArgs& args, const SplitJob& job, unsigned strip)
      : StripThread(args, job, strip, quotient(strip, job.strips_per_slice)) {}

  FASTGEMM_DEVICE void run(const Tolerances& tolerances) {
    const int row = thread_index();
    const bool keeps_a_row = row < strip_rows();
    if (keeps_a_row) {
      totals()[row] = {empty_sweep(), {}, {}, 0, 0, kInfinityBits, 0, 0, false, false};
    }
    __syncthreads();
    ptx::wait_for_earlier_kernels();
    find_peaks();
    sync_team(false);
    Sweep all = empty_sweep();
    bool has_low_halves = false;
    if (keeps_a_row) {
#pragma unroll
      for (int rank = 0; rank < kMaxCluster; ++rank) {
        if (rank >= team_size()) continue;
        const Sweep found = totals_in(rank)[row].sweep;
        all = {greatest(all.peak, found.peak), all.nonzeros + found.nonzeros,
               least(all.grain, found.grain), all.exponents + found.exponents};
        has_low_halves |= totals_in(rank)[row].has_low_halves;
      }
      const int exponent = scale_exponent(all.peak);
      // count_nonzeros may take two values for a whole run.
      totals()[row].may_be_short = all.nonzeros <= kMostShortTerms * kBlockDepth / 2;
      // A NaN spreads over its whole row, so that a kernel meets it whichever k it skips.
      totals()[row].scale =
          all.peak > kInfinityBits ? PowerOfTwo{NAN, 1} : PowerOfTwo::of(exponent);
      totals()[row].limits = LossLimits::of(tolerances, PowerOfTwo::of(-exponent));
    }
    __syncthreads();
    sync_team(split_backwards());
    if (keeps_a_row && team_rank() == 0 && first_row_ + row < job_.matrix.rows) {
      RowSummary summary = summarise(row, all, tolerances);
      summary.has_low_halves = has_low_halves;
      job_.summaries.of(copy_, slice_)[first_row_ + row] = summary;
    }
  }

 private:
  FASTGEMM_DEVICE StripThread(const SplitArgs& args, const SplitJob& job, unsigned strip,
                              unsigned layer)
      : job_(job),
        copy_(static_cast<int>(quotient(layer, args.slices))),
        slice_(static_cast<int>(layer - copy_ * args.slices)),
        first_row_(static_cast<int>(strip - layer * job.strips_per_slice) * strip_rows()),
        k_begin_(static_cast<int>(slice_ * args.k_per_slice)),
        k_count_(static_cast<int>(least<std::int64_t>(args.k_per_slice, job.matrix.k - k_begin_))),
        l_(place_along() * kBlockDepth) {}

  static FASTGEMM_DEVICE int team_size() { return kByK ? 1 : ptx::cluster_size(); }
  static FASTGEMM_DEVICE int team_rank() { return kByK ? 0 : ptx::cluster_rank(); }
  static FASTGEMM_DEVICE void sync_team(bool wrote) {
    kByK ? __syncthreads() : ptx::sync_cluster(wrote);
  }
  static FASTGEMM_DEVICE RowTotals* totals() {
    return memory_as<Shared>(ptx::shared_memory()).totals;
  }
  static FASTGEMM_DEVICE Losses& losses_in(int row) {
    return memory_as<Shared>(ptx::shared_memory()).losses[row][thread_index()];
  }
  static FASTGEMM_DEVICE RowTotals* totals_in(int rank) {
    return kByK ? totals() : ptx::in_block(totals(), rank);
  }

  // Neighbouring threads read neighbouring memory. These bits of a thread's index count rows.
  FASTGEMM_DEVICE int across_mask() const {
    return ((1 << job_.across_bits) - 1) << (kByK ? job_.along_bits : 0);
  }
  FASTGEMM_DEVICE int place_along() const {
    return kByK ? thread_index() & ~across_mask()
                : (team_rank() * kThreads + thread_index()) >> job_.across_bits;
  }
  FASTGEMM_DEVICE int strip_rows() const { return kRows << job_.across_bits; }
  FASTGEMM_DEVICE int row_of(int run) const {
    return kByK ? thread_index() >> job_.along_bits
                : (thread_index() & across_mask()) * kBlockRows + run;
  }
  FASTGEMM_DEVICE int run_stride() const { return team_size() * kBlockDepth << job_.along_bits; }
  FASTGEMM_DEVICE int start_of_group(int l) const { return l & -job_.group; }
  FASTGEMM_DEVICE int padded_k() const { return start_of_group(k_count_ + job_.group - 1); }
  FASTGEMM_DEVICE int step() const { return run_stride() * (kBlockRows / kRows); }

  FASTGEMM_DEVICE BlockReader reader() const {
    return {known_as(job_.matrix.from, kMajor), copy_, job_.matrix.rows, k_begin_, k_count_};
  }
  FASTGEMM_DEVICE void read(int l) {
    const int row = first_row_ + row_of(0);
    block_ = kByK ? reader().read_along(row, l, run_stride()) : reader().read(row, l);
  }

  // For combining the values of the warp's lanes that share their rows.
  template <class Body>
  FASTGEMM_DEVICE void for_each_lane_distance(Body body) const {
#pragma unroll
    for (int lanes = 1; lanes < kWarpSize; lanes *= 2) {
      if ((lanes & across_mask()) == 0) body(lanes);
    }
  }
  FASTGEMM_DEVICE bool is_first_lane_of_its_rows() const {
    return (lane_index() & ~across_mask()) == 0;
  }

  // The grain and the exponents only steer rounding and speed, so samples will do. An MN-major row
  // has so many warps that their first lanes are enough.
  FASTGEMM_DEVICE void find_peaks() {
    std::uint32_t peak[kRows] = {};
    std::uint32_t nonzeros[kRows] = {};
    std::uint32_t exponents[kRows] = {};
    std::uint32_t bits[kRows] = {};
    std::uint32_t grain[kRows];
#pragma unroll
    for (std::uint32_t& each : grain) each = kGrainOfZero;
    for (; l_ < padded_k(); l_ += step()) {
      read(l_);
      if (!kByK && k_count_ - l_ > step())
        reader().prefetch_columns(first_row_ + row_of(0), l_ + step(), thread_index());
      bool lacks_grain = false;
#pragma unroll
      for (int run = 0; run < kBlockRows; ++run) {
        const int i = run % kRows;
        const std::uint32_t runs_peak = magnitude_bits(peak_or_nan_of(block_.at[run]));
        peak[i] = greatest(peak[i], runs_peak);
        nonzeros[i] += count_nonzeros(block_.at[run]);
        bits[i] |= bits_of_all(block_.at[run]);
        if (l_ < step() && l_ + (kByK ? run * run_stride() : 0) < k_count_)
          exponents[i] += kOneExponent + (runs_peak >> 23);
        lacks_grain |= grain[i] == kGrainOfZero;
      }
      if (!lacks_grain) continue;
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        if (grain[i] == kGrainOfZero) grain[i] = grain_of(block_.at[i][0]);
      }
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if ((bits[i] & kBitsBelowHighHalf) != 0) totals()[row_of(i)].has_low_halves = true;
    }
    for_each_lane_distance([&](int lanes) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        peak[i] = greatest(peak[i], ptx::shuffle_xor(peak[i], lanes));
        nonzeros[i] += ptx::shuffle_xor(nonzeros[i], lanes);
        if (!kByK) continue;
        exponents[i] += ptx::shuffle_xor(exponents[i], lanes);
        grain[i] = least(grain[i], ptx::shuffle_xor(grain[i], lanes));
      }
    });
    if (!is_first_lane_of_its_rows()) return;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      atomicMax(&totals()[row_of(i)].sweep.peak, peak[i]);
      atomicAdd(&totals()[row_of(i)].sweep.nonzeros, nonzeros[i]);
      atomicAdd(&totals()[row_of(i)].sweep.exponents, exponents[i]);
      atomicMin(&totals()[row_of(i)].sweep.grain, grain[i]);
    }
  }

  // Starts with the values that find_peaks read last. Returns whether it wrote to the team's first
  // block.
  FASTGEMM_DEVICE bool split_backwards() {
    const Output& to = job_.matrix.to;
    std::uint32_t lossy_rows = 0;
    bool wrote = false;
    for (l_ -= step(); l_ >= 0; l_ -= step()) {
      Half* line =
          static_cast<Half*>(to.data) + to.offset(copy_, first_row_ + row_of(0), 2 * k_begin_);
      std::uint32_t special_runs = 0;
#pragma unroll
      for (int run = 0; run < kBlockRows; ++run, line += kByK ? 0 : to.ld) {
        const int row = row_of(run);
        const int run_l = kByK ? l_ + run * run_stride() : l_;
        if (first_row_ + row >= job_.matrix.rows || run_l >= padded_k()) break;
        const RowTotals& known = totals()[row];
        write_halves(line + (start_of_group(run_l) + run_l), block_.at[run], known.scale);
        const bool may_lose = smallest_of(block_.at[run]) <= known.limits.least_lossless;
        special_runs |= may_lose | known.may_be_short ? 1U << run : 0;
      }
      // A real loop, since a short kernel waits longest for its own instructions.
#pragma unroll 1
      for (; __builtin_expect(special_runs != 0, 0); special_runs &= special_runs - 1) {
        const int run = __ffs(static_cast<int>(special_runs)) - 1;
        float values[kBlockDepth];
#pragma unroll
        for (int i = 0; i < kBlockDepth; ++i) {
          const auto& at = block_.at;
          values[i] = run < 2 ? (run == 0 ? at[0][i] : at[1][i]) : (run == 2 ? at[2][i] : at[3][i]);
        }
        const RowTotals& known = totals()[row_of(run)];
        add_losses(lossy_rows, run % kRows, values, known);
        if (known.may_be_short)
          wrote |= list_terms(row_of(run), values, k_begin_ + l_ + (kByK ? run * run_stride() : 0));
      }
      if (l_ >= step()) read(l_ - step());
    }
    return (__builtin_expect(ptx::warp_any(lossy_rows != 0), 0) && report(lossy_rows)) || wrote;
  }

  FASTGEMM_DEVICE void write_halves(Half* high, const float (&values)[kBlockDepth],
                                    PowerOfTwo scale) const {
    SplitPair pairs[kBlockDepth / 2];
    split_values(values, scale, pairs);
    memory_as<Run<std::uint32_t, 4>>(high) = {pairs[0].high, pairs[1].high, pairs[2].high,
                                              pairs[3].high};
    memory_as<Run<std::uint32_t, 4>>(high + job_.group) = {pairs[0].low, pairs[1].low, pairs[2].low,
                                                           pairs[3].low};
  }

  static FASTGEMM_DEVICE void add_losses(std::uint32_t& lossy_rows, int row,
                                         const float (&values)[kBlockDepth],
                                         const RowTotals& known) {
    const float loss = known.limits.loss_of(values);
    if (loss == 0) return;
    Losses losses = losses_so_far(lossy_rows, row);
    losses.units += loss_units(loss, known.scale, kBlockDepth);
    losses.vanishing_units +=
        loss_units(known.limits.vanishing_of(values), known.scale, kBlockDepth);
    // Subtracting one makes the bits of a zero the greatest, so the minimum passes over zeros.
#pragma unroll
    for (const float value : values)
      losses.smallest = least(losses.smallest, magnitude_bits(value) - 1);
    constexpr float kSmallestNormalHalf = 0x1p-14F;
    if (values[0] != 0 && known.scale.times(fabsf(values[0])) < kSmallestNormalHalf)
      losses.subnormal_halves += kBlockDepth;
    losses_in(row) = losses;
    lossy_rows |= 1U << row;
  }

  static FASTGEMM_DEVICE Losses losses_so_far(std::uint32_t lossy_rows, int row) {
    return (lossy_rows >> row & 1) != 0 ? losses_in(row) : Losses{0, 0, kInfinityBits, 0};
  }

  // Returns whether there were any.
  static FASTGEMM_DEVICE bool list_terms(int row, const float (&values)[kBlockDepth], int l) {
    if (peak_of(values) == 0) return false;
    std::uint32_t nonzeros = nonzeros_in(values);
    Shared* const own = &memory_as<Shared>(ptx::shared_memory());
    Shared& first = *(kByK ? own : ptx::in_block(own, 0));
    const auto found = static_cast<std::uint32_t>(__popc(nonzeros));
    std::uint32_t slot =
        atomicAdd(&first.totals[row].terms, found + (have_few_bits(values) ? 0 : kLongFractions)) %
        kLongFractions;
#pragma unroll 1
    for (; nonzeros != 0 && slot < kMostShortTerms; nonzeros &= nonzeros - 1)
      first.terms[row][slot++] = l + __ffs(static_cast<int>(nonzeros)) - 1;
    return true;
  }

  FASTGEMM_DEVICE bool report(std::uint32_t lossy_rows) const {
    bool wrote = false;
#pragma unroll 1
    for (std::uint32_t left = ptx::warp_or(lossy_rows); left != 0; left &= left - 1) {
      const int i = __ffs(static_cast<int>(left)) - 1;
      Losses mine = losses_so_far(lossy_rows, i);
      auto units = static_cast<float>(mine.units);
      auto vanishing = static_cast<float>(mine.vanishing_units);
      for_each_lane_distance([&](int lanes) {
        units += ptx::shuffle_xor(units, lanes);
        vanishing += ptx::shuffle_xor(vanishing, lanes);
        mine.smallest = least(mine.smallest, ptx::shuffle_xor(mine.smallest, lanes));
        mine.subnormal_halves += ptx::shuffle_xor(mine.subnormal_halves, lanes);
      });
      if (!is_first_lane_of_its_rows() || units == 0) continue;
      RowTotals& all = totals_in(0)[row_of(i)];
      atomicAdd(&all.loss, static_cast<decltype(all.loss)>(units));
      if (vanishing != 0) atomicAdd(&all.vanishing, static_cast<decltype(all.loss)>(vanishing));
      atomicMin(&all.smallest_lossy, mine.smallest);
      atomicAdd(&all.subnormal_halves, mine.subnormal_halves);
      wrote = true;
    }
    return wrote;
  }

  // Writes a short row's later terms in order, and returns its first.
  FASTGEMM_DEVICE int sort_terms(int row, int count) const {
    const int* const terms = memory_as<Shared>(ptx::shared_memory()).terms[row];
    if (count == 1) return terms[0];
    LaterTerms& later = job_.summaries.later_terms_of(copy_, slice_)[first_row_ + row];
    later.at[count - 1] = kNoTerm;
    int first = kNoTerm;
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      int rank = 0;
#pragma unroll
      for (int j = 0; j < kMostShortTerms; ++j) rank += j < count && terms[j] < terms[i] ? 1 : 0;
      if (rank == 0) {
        first = terms[i];
      } else {
        later.at[rank - 1] = terms[i];
      }
    }
    return first;
  }

  FASTGEMM_DEVICE RowSummary summarise(int index, const Sweep& all,
                                       const Tolerances& tolerances) const {
    const RowTotals& row = totals()[index];
    const float peak = __uint_as_float(all.peak);
    const float loss = static_cast<float>(row.loss) * kLossUnit;
    const auto terms = static_cast<int>(row.terms % kLongFractions);
    const bool is_short = __builtin_expect(is_short_row(terms, row.terms < kLongFractions), 0);
    RowSummary summary = summarise_row(
        {row.scale.times(peak), scale_exponent(all.peak),
         weighed_loss(tolerances, loss, static_cast<float>(row.vanishing) * kLossUnit, kMostLoss),
         all.grain, is_short ? sort_terms(index, terms) : kNoTerm});
    summary.has_later_terms = terms > 1;
    summary.lift =
        lift_for(peak, fminf(__uint_as_float(row.smallest_lossy), row.limits.least_lossless));
    if (all.peak == kInfinityBits) summary.risk = kInfinite;
    if (is_short || all.peak == 0 || all.peak >= kInfinityBits) return summary;

    constexpr std::uint32_t kUnevenBits = 5;
    constexpr std::uint32_t kSpikyBits = 38;
    const std::uint32_t runs = all.exponents / kOneExponent;
    const auto is_mostly_below_peak_by = [&](std::uint32_t bits) {
      return all.exponents % kOneExponent + bits * runs < (all.peak >> 23) * runs;
    };
    const float lossy_values = loss / kMostLoss;
    summary.uneven = is_mostly_below_peak_by(kUnevenBits);
    if (lossy_values > k_count_ / 8.0F || row.subnormal_halves > all.nonzeros / 8) {
      summary.risk = is_mostly_below_peak_by(kSpikyBits) ? kSpiky : kVeryLossy;
      // Two such peaks overflow where they meet, so tiles of such rows would be tried in vain.
      if (peak >= 0x1p64F) summary.risk = kInfinite;
    } else if (lossy_values > greatest(k_count_ / 128.0F, 2.0F)) {
      summary.risk = kLossy;
    } else if (summary.uneven != 0) {
      summary.risk = kUneven;
    } else if (all.nonzeros < k_count_ * 0.75F) {
      summary.risk = kHasZeros;
    }
    return summary;
  }

  const SplitJob& job_;
  int copy_;
  int slice_;
  int first_row_;
  int k_begin_;
  int k_count_;
  int l_;
  RegisterBlock block_{};
};

FASTGEMM_DEVICE void clear(const SplitArgs& args) {
  const std::int64_t step = std::int64_t{gridDim.x} * kThreads;
#pragma unroll 1
  for (std::int64_t i = std::int64_t{blockIdx.x} * kThreads + thread_index();
       i < args.zeroed_vectors; i += step) {
    args.zeroed[i] = {};
  }
}

__global__ __launch_bounds__(kThreads,
                             3) void split_operands(const __grid_constant__ SplitArgs args) {
  const bool second = blockIdx.x >= args.jobs[0].blocks;
  const SplitJob& job = args.jobs[second ? 1 : 0];
  const unsigned block = second ? blockIdx.x - args.jobs[0].blocks : blockIdx.x;
  if (job.matrix.from.major == Major::mn) {
    const unsigned strip = block / static_cast<unsigned>(ptx::cluster_size());
    if (strip < job.strips) StripThread<Major::mn>(args, job, strip).run(args.tolerances);
  } else if (block < job.strips) {
    StripThread<Major::k>(args, job, block).run(args.tolerances);
  }
  ptx::wait_for_earlier_kernels();
  clear(args);
}

int bits_to_count(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

constexpr int kFewestAcrossBits = 2;  // in an MN-major strip
constexpr int kBlockBits = std::countr_zero(unsigned{kThreads});

// As few blocks as hold the narrowest MN-major strip in registers, in as few steps as possible.
int cluster_for(const GemmArgs& gemm, const DeviceInfo& device) {
  const int most = least(kMaxCluster, device.largest_cluster);
  const std::int64_t blocks =
      ceil_div(gemm.k_per_slice, kBlockDepth * (kThreads >> kFewestAcrossBits));
  return static_cast<int>(ceil_div(blocks, ceil_div(blocks, most)));
}

SplitJob lay_out(const RepackArgs& matrix, const Summaries& summaries, const GemmArgs& gemm,
                 int cluster, int group) {
  const bool by_k = matrix.from.major == Major::k;
  const int one_step =
      bits_to_count(ceil_div(gemm.k_per_slice, kBlockDepth * (by_k ? kBlockRows : cluster)));
  const int across_bits = by_k ? std::clamp(kBlockBits - one_step, 0, kBlockBits - 2)
                               : std::clamp(kBlockBits - one_step, kFewestAcrossBits,
                                            bits_to_count(kMaxStripRows / kBlockRows));
  const auto per_slice =
      static_cast<unsigned>(ceil_div(matrix.rows, (by_k ? 1 : kBlockRows) << across_bits));
  const unsigned strips = per_slice * static_cast<unsigned>(matrix.copies * gemm.slices);
  const auto blocks = static_cast<unsigned>(cluster);
  return {matrix,
          summaries,
          across_bits,
          kBlockBits - across_bits,
          per_slice,
          strips,
          by_k ? round_up(strips, blocks) : strips * blocks,
          group};
}

}  // namespace

void launch_split(const Queue& queue, const RepackArgs& a, const RepackArgs& b, int group,
                  const GemmArgs& gemm, std::span<std::byte> zeroed) {
  const bool needs_cluster = a.from.major == Major::mn || b.from.major == Major::mn;
  const int cluster =
      needs_cluster && queue.device->sm90_features ? cluster_for(gemm, *queue.device) : 1;
  const Guard& guard = gemm.guard;
  const SplitArgs args{
      {lay_out(a, guard.a, gemm, cluster, group), lay_out(b, guard.b, gemm, cluster, group)},
      static_cast<unsigned>(gemm.slices),
      gemm.k_per_slice,
      guard.tolerances,
      reinterpret_cast<Run<std::uint32_t, 4>*>(zeroed.data()),
      std::ssize(zeroed) / kVectorBytes};
  // A small operand's few blocks would take long to clear the marks of a large C.
  constexpr int kVectorsPerBlock = 4 * kThreads;
  const std::int64_t blocks =
      std::max(std::int64_t{args.jobs[0].blocks} + args.jobs[1].blocks,
               round_up(blocks_to_fill(queue, args.zeroed_vectors / kVectorsPerBlock, 1), cluster));
  launch<split_operands>(queue, {blocks, kThreads, sizeof(Shared), cluster}, args);
}

}  // namespace fastgemm
