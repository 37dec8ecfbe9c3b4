// The first pass: reads each row of A and B, and finds its scale and what the guard needs to know.
//
// A row's sums are taken in the same order wherever the row lies and whichever way it is stored.
// So equal rows get equal summaries, and with them equal results.
#include <cmath>

#include "kernels/residues/values.cuh"

namespace fastgemm::residues {
namespace {

constexpr int kRowsPerBlock = 16;
constexpr int kThreads = kRowsPerBlock * kWarpSize;

// Rows with a norm outside 2^-440 to 2^500 are left to FP64. Within that range nothing overflows
// or underflows, neither here nor in the product of two rows.
constexpr double kLeastSquares = 0x1p-880;
constexpr double kMostSquares = 0x1p1000;

FASTGEMM_DEVICE std::uint32_t high_word(double value) {
  return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> 32);
}

// Sums over some of the real, or of the imaginary, parts of a row.
struct Totals {
  double squares = 0;
  double sizes = 0;
  int nonzeros = 0;
  std::uint32_t lowest_bit = UINT32_MAX;  // the high word of a number that no set bit is below

  FASTGEMM_DEVICE void add(double value) {
    const double size = std::fabs(value);
    const auto bits = std::bit_cast<std::uint64_t>(size);
    squares = std::fma(size, size, squares);
    sizes += size;
    if (bits == 0) return;
    ++nonzeros;
    lowest_bit = least(lowest_bit, high_word(size - std::bit_cast<double>(bits & (bits - 1))));
  }

  FASTGEMM_DEVICE void add_across_warp() {
    for (int lanes = 1; lanes < kWarpSize; lanes *= 2) {
      squares += ptx::shuffle_xor(squares, lanes);
      sizes += ptx::shuffle_xor(sizes, lanes);
      nonzeros += ptx::shuffle_xor(nonzeros, lanes);
      lowest_bit = least(lowest_bit, ptx::shuffle_xor(lowest_bit, lanes));
    }
  }
};

template <int kParts>
FASTGEMM_DEVICE RowSummary summary_from(const Totals (&totals)[kParts], double norm_limit) {
  double squares = 0;
  double nonzeros = 0;
  for (const Totals& part : totals) {
    squares += part.squares;
    nonzeros += part.nonzeros;
  }
  RowSummary summary{};
  if (nonzeros == 0) return summary;
  if (const bool scales = squares >= kLeastSquares && squares <= kMostSquares; !scales) {
    summary.parts[0].rounding = summary.parts[1].rounding = NAN;
    return summary;
  }
  summary.exponent = std::ilogb(norm_limit / std::sqrt(squares));
  const double scale = power_of_two(summary.exponent);
  // Magnitudes are clipped at the root mean square. Scaling by the peak would round most to zero.
  summary.units = static_cast<float>(kLargestMagnitude / (scale * std::sqrt(squares / nonzeros)));
  for (int i = 0; i < kParts; ++i) {
    const Totals& part = totals[i];
    const bool is_whole = part.lowest_bit >= high_word(power_of_two(-summary.exponent));
    summary.parts[i] = {
        .rounding = is_whole ? 0 : 0x1p52F * summary.units,
        .norm = static_cast<float>((scale * part.sizes + 0.5 * part.nonzeros) * summary.units),
        .nonzeros = part.nonzeros};
  }
  return summary;
}

constexpr int count_blocks(const Side& side) {
  return side.residues.copies * ceil_div(side.rows, kRowsPerBlock);
}

// 32 threads share a row, and each takes every 32nd value.
template <int kParts>
__global__ __launch_bounds__(kThreads,
                             2) void summarize(const __grid_constant__ SummarizeArgs args) {
  constexpr int kAtOnce = 8 / kParts;  // loads in flight
  const Part& part = args.part;
  const bool is_a = static_cast<int>(blockIdx.x) < count_blocks(part.a);
  const Side& side = is_a ? part.a : part.b;
  const int block = static_cast<int>(blockIdx.x) - (is_a ? 0 : count_blocks(part.a));
  const int batch = block / ceil_div(side.rows, kRowsPerBlock);
  const int first_row = block % ceil_div(side.rows, kRowsPerBlock) * kRowsPerBlock;
  // Neighbouring threads read neighbouring values.
  const bool by_k = side.operand.major == Major::k;
  const int row = by_k ? this_warp() : this_thread() % kRowsPerBlock;
  const int share = by_k ? this_lane() : this_thread() / kRowsPerBlock;

  ptx::wait_for_earlier_kernels();
  if (args.clears_marked && blockIdx.x == 0) {
    for (int i = this_thread(); i < part.batch; i += kThreads) part.marked[i] = 0;
  }
  const RowReader<kParts> reader(side, batch, first_row + row, part.k);
  Totals totals[kParts];
  for (std::uint32_t l = share; l < static_cast<std::uint32_t>(part.k); l += kAtOnce * kWarpSize) {
    double values[kAtOnce][kParts];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) reader.read(values[i], l + i * kWarpSize);
#pragma unroll
    for (int i = 0; i < kAtOnce * kParts; ++i)
      totals[i % kParts].add(values[i / kParts][i % kParts]);
  }

  auto* const shared = reinterpret_cast<Totals(*)[kWarpSize][kParts]>(ptx::shared_memory());
  for (int i = 0; i < kParts; ++i) shared[row][share][i] = totals[i];
  __syncthreads();
  for (int i = 0; i < kParts; ++i) {
    totals[i] = shared[this_warp()][this_lane()][i];
    totals[i].add_across_warp();
  }
  if (this_lane() == 0 && first_row + this_warp() < side.rows) {
    side.summaries[batch * side.summary_stride + first_row + this_warp()] =
        summary_from(totals, args.norm_limit);
  }
}

}  // namespace

void launch_summarize(const Queue& queue, const SummarizeArgs& args) {
  const Part& part = args.part;
  const Grid grid{count_blocks(part.a) + count_blocks(part.b), kThreads,
                  kThreads * part.parts() * static_cast<int>(sizeof(Totals))};
  part.parts() == 1 ? launch<summarize<1>>(queue, grid, args)
                    : launch<summarize<2>>(queue, grid, args);
}

}  // namespace fastgemm::residues
