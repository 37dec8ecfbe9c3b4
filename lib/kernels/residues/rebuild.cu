// Rebuilds each proved element of C from its residues, by the Chinese remainder theorem. The
// integer is found exactly, in three digits, and only then rounded.
#include <cmath>

#include "kernels/residues/result_store.cuh"

namespace fastgemm::residues {
namespace {

constexpr int kWarps = 8;
constexpr int kBlocksPerTile = kMarkedRows / kWarps;
constexpr int kColsPerLane = kMarkedCols / kWarpSize;

// The GPU converts at a quarter of the rate of FMA, but beside it. So every other number is
// converted, and the rest, which must not be negative, are made by an addition.
FASTGEMM_DEVICE double to_double(int number, bool converts) {
  constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
  if (converts) return number;
  return std::bit_cast<double>(kTwoTo52 | static_cast<std::uint32_t>(number)) - 0x1p52;
}

// The integer nearest to zero that is congruent to `sum`. Every step but the last two is exact.
FASTGEMM_DEVICE double reduce_and_round(Digits sum, const Weights& weights) {
  auto& [low, middle, high] = sum.at;
  const double multiple = std::rint(std::fma(middle, 1 / kDigitBase, high) * weights.reciprocal);
#pragma unroll
  for (int i = 0; i < 3; ++i) sum.at[i] = std::fma(-multiple, weights.product.at[i], sum.at[i]);
  const double upper = std::fma(high, kDigitBase, middle);
  const double lost = std::fma(high, kDigitBase, -upper) + middle;
  return std::fma(upper, kDigitBase, std::fma(lost, kDigitBase, low));
}

// Adds up the weighted residues that these words hold of four elements, for each part.
template <int kParts>
FASTGEMM_DEVICE void add_weighted(Digits (&sums)[kColsPerLane][kParts],
                                  const std::uint32_t (&words)[count_planes(kParts)],
                                  const Weights& weights) {
#pragma unroll
  for (int index = 0; index < count_moduli(kParts); ++index) {
#pragma unroll
    for (int each = 0; each < kColsPerLane * kParts; ++each) {
      const int byte = each / kParts;
      const int part = each % kParts;
      const auto in = [&](int plane) {
        return static_cast<int>(ptx::byte_of(words[kParts * index + plane], byte));
      };
      const int number = kParts == 1 ? in(0) : (part == 0 ? in(0) + in(1) : in(0) - in(1));
      const double residue = to_double(number, each % 2 == 1);
      Digits& sum = sums[byte][part];
#pragma unroll
      for (int i = 0; i < 3; ++i)
        sum.at[i] = std::fma(residue, weights.of[part][index].at[i], sum.at[i]);
    }
  }
}

// A warp takes one row of a tile, and each lane the four columns of one word. With a loop over
// rows, the compiler would keep the weights in registers, and spill them.
template <int kParts>
__global__ __launch_bounds__(kWarps* kWarpSize,
                             4 / kParts) void rebuild(const __grid_constant__ RebuildArgs args) {
  const Part& part = args.part;
  const Location tile = tile_at(part, blockIdx.x / kBlocksPerTile);
  const int row = tile.row + static_cast<int>(blockIdx.x % kBlocksPerTile) * kWarps + this_warp();
  const int col = tile.col + this_lane();
  const Columns columns = part.columns_of(row);
  ptx::wait_for_earlier_kernels();
  if (part.is_refused(tile.batch) || columns.first >= tile.col + kMarkedCols ||
      columns.end <= tile.col)
    return;

  const auto words_in = [&](const ResultPlanes& planes) {
    return reinterpret_cast<const std::uint32_t*>(planes.row_at(tile.batch, row, tile.col)) +
           this_lane();
  };
  const std::uint32_t* const first = words_in(part.sums);
  std::uint32_t words[count_planes(kParts)];
#pragma unroll
  for (int plane = 0; plane < count_planes(kParts); ++plane)
    words[plane] = first[plane * kSquareBytes / 4];
  const std::uint32_t unproved = *words_in(part.verdicts);
  int exponents[kColsPerLane];
#pragma unroll
  for (int i = 0; i < kColsPerLane; ++i) {
    exponents[i] = summary_of(part.a, tile.batch, row).exponent +
                   summary_of(part.b, tile.batch, col + i * kWarpSize).exponent;
  }

  Digits digits[kColsPerLane][kParts] = {};
  add_weighted(digits, words, args.weights);
  Value<kParts> sums[kColsPerLane];
  bool wanted[kColsPerLane];
#pragma unroll
  for (int i = 0; i < kColsPerLane; ++i) {
    const auto value = [&](int of) {
      return power_of_two(-exponents[i]) * reduce_and_round(digits[i][of], args.weights);
    };
    if constexpr (kParts == 1) {
      sums[i] = value(0);
    } else {
      sums[i] = {value(0), value(1)};
    }
    wanted[i] = columns.has(col + i * kWarpSize) && ptx::byte_of(unproved, i) == 0;
  }
  store_results<kParts>(part, args.to, {tile.batch, row, col}, sums, wanted);
}

}  // namespace

void launch_rebuild(const Queue& queue, const RebuildArgs& args) {
  const Grid grid{args.part.count_tiles() * kBlocksPerTile, kWarps * kWarpSize};
  args.part.parts() == 1 ? launch<rebuild<1>>(queue, grid, args)
                         : launch<rebuild<2>>(queue, grid, args);
}

}  // namespace fastgemm::residues
