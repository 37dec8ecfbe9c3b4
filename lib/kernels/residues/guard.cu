// The guard: decides for each element of C whether rounding its row and its column to integers
// provably keeps it within FP64's error bound. docs/internals/double.md has the proof.
//
// A verdict depends on nothing but that row and that column, and not on which of them is which.
#include "kernels/residues/bound_code.cuh"
#include "kernels/residues/values.cuh"

namespace fastgemm::residues {
namespace {

constexpr int kWarps = 8;
constexpr int kColsPerLane = kMarkedCols / kWarpSize;

// FMA is exact on many short sums, such as stencils, so those are always left to it.
constexpr float kFewestTerms = 64;

// Judges the real (0) or the imaginary (1) part of an element. `bound` is at most the sum of the
// sizes of its terms. That and the error are in the product of the two rows' units.
template <int kParts>
FASTGEMM_DEVICE bool is_proved(const GuardArgs& args, const RowSummary& a, const RowSummary& b,
                               int part, float bound) {
  float error = 0;  // over 2^-53
  float terms = 0;  // that cannot be zero, as the two rows have too few zeros between them
#pragma unroll
  for (int i = 0; i < kParts; ++i) {
    const PartSummary& x = a.parts[i];
    const PartSummary& y = b.parts[i ^ part];
    error += ptx::multiply_unfused(x.rounding, y.norm) + ptx::multiply_unfused(y.rounding, x.norm);
    terms += static_cast<float>(greatest(x.nonzeros - args.part.k + y.nonzeros, 0));
  }
  terms = greatest(terms, bound * (1.0F / (kLargestMagnitude * kLargestMagnitude)));
  // One rounding is kept for the result itself, and one for those of this function.
  const float roundings = terms < kFewestTerms ? 0 : least(terms - 2, args.most_roundings);
  return error * args.margin <= roundings * bound;  // which a NaN fails
}

// A warp takes a row of the tile at a time, and each lane the four columns of one word.
template <int kParts>
__global__ __launch_bounds__(kWarps* kWarpSize) void guard(const __grid_constant__ GuardArgs args) {
  const Part& part = args.part;
  const Location tile = tile_at(part, blockIdx.x);
  auto& is_marked = *reinterpret_cast<std::uint32_t*>(ptx::shared_memory());
  if (this_thread() == 0) is_marked = 0;
  __syncthreads();
  ptx::wait_for_earlier_kernels();
  if (!part.sets_any(tile.row, tile.col, kMarkedRows, kMarkedCols)) return;

  RowSummary cols[kColsPerLane];
#pragma unroll
  for (int i = 0; i < kColsPerLane; ++i)
    cols[i] = summary_of(part.b, tile.batch, tile.col + i * kWarpSize + this_lane());
  constexpr int kRowsPerWarp = kMarkedRows / kWarps;
  const int first_row = tile.row + this_warp() * kRowsPerWarp;
  std::uint8_t* const bytes =
      part.verdicts.row_at(tile.batch, first_row, tile.col) + 4 * this_lane();
  const auto word = [&](int plane, int down) -> std::uint32_t& {
    return *reinterpret_cast<std::uint32_t*>(bytes + plane * kSquareBytes + down * kSquareSide);
  };
  std::uint32_t codes[kRowsPerWarp][kParts];
#pragma unroll
  for (int i = 0; i < kRowsPerWarp * kParts; ++i)
    codes[i / kParts][i % kParts] = word(i % kParts, i / kParts);

  bool has_unproved = false;
#pragma unroll
  for (int down = 0; down < kRowsPerWarp; ++down) {
    const int row = first_row + down;
    const RowSummary summary = summary_of(part.a, tile.batch, row);
    std::uint32_t unproved = 0;
#pragma unroll
    for (int i = 0; i < kColsPerLane * kParts; ++i) {
      const int byte = i / kParts;
      const float bound = decode_bound(ptx::byte_of(codes[down][i % kParts], byte));
      if (!is_proved<kParts>(args, summary, cols[byte], i % kParts, bound))
        unproved |= 1U << byte * 8;
    }
    if (unproved != 0) {
      const Columns columns = part.columns_of(row);
#pragma unroll
      for (int byte = 0; byte < kColsPerLane; ++byte) {
        if (!columns.has(tile.col + byte * kWarpSize + this_lane())) unproved &= ~(1U << byte * 8);
      }
    }
    word(0, down) = unproved;
    has_unproved |= unproved != 0;
  }

  if (ptx::warp_any(has_unproved) && this_lane() == 0) atomicOr(&is_marked, 1U);
  __syncthreads();
  if (this_thread() != 0) return;
  part.mark_at(tile.batch, tile.row, tile.col) = static_cast<std::uint8_t>(is_marked);
  if (is_marked != 0 && args.counts) atomicAdd(&part.marked[tile.batch], 1U);
}

}  // namespace

void launch_guard(const Queue& queue, const GuardArgs& args) {
  const Grid grid{args.part.count_tiles(), kWarps * kWarpSize, sizeof(std::uint32_t)};
  args.part.parts() == 1 ? launch<guard<1>>(queue, grid, args)
                         : launch<guard<2>>(queue, grid, args);
}

}  // namespace fastgemm::residues
