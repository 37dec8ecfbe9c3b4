// The two passes that turn rows of A and B into planes of bytes: the magnitudes of a sample of
// them for the guard, and the residues of all of them for the product.
//
// A thread takes every eighth of 128 values of a row, and writes 16 neighbouring bytes of each
// plane. That shuffles k, but alike in A and B, and it reads whole sectors in either layout.
#include <cmath>

#include "kernels/residues/values.cuh"

namespace fastgemm::residues {
namespace {

constexpr int kPerThread = 16;
constexpr int kThreadsPerRow = kSquareSide / kPerThread;
constexpr int kRowsPerBlock = 16;
constexpr int kThreads = kRowsPerBlock * kThreadsPerRow;
constexpr int kBlocksPerSquare = kSquareSide / kRowsPerBlock;

// Which values a thread takes.
struct Place {
  int batch;
  int row;
  int step;  // along k, in squares

  // Of the values in this step, the i-th that the thread takes.
  FASTGEMM_DEVICE std::uint32_t index(int i) const {
    return static_cast<std::uint32_t>(step) * kSquareSide + threadIdx.x % kThreadsPerRow +
           i * kThreadsPerRow;
  }

  FASTGEMM_DEVICE std::uint8_t* bytes_in(const OperandPlanes& planes, int plane, int across) const {
    return planes.square(batch, plane, row / kSquareSide, across) +
           slot_of_row(row % kSquareSide) * kSquareSide +
           this_thread() % kThreadsPerRow * kPerThread;
  }
};

constexpr int count_blocks(const OperandPlanes& planes, int steps) {
  return planes.copies * planes.height * steps * kBlocksPerSquare;
}

// Blocks that run together read neighbouring parts of the operand.
FASTGEMM_DEVICE Place place_of(int block, Major major, const OperandPlanes& planes, int steps) {
  const int square = block / kBlocksPerSquare % (planes.height * steps);
  const int down = major == Major::k ? square / steps : square % planes.height;
  return {block / kBlocksPerSquare / (planes.height * steps),
          down * kSquareSide + block % kBlocksPerSquare * kRowsPerBlock +
              this_thread() / kThreadsPerRow,
          major == Major::k ? square % steps : square / planes.height};
}

// The parts of complex values lie in alternate squares. B's second plane has them the other way
// round, so that the first product bounds the terms of C's real part, and the second those of its
// imaginary part.
template <int kParts>
__global__ __launch_bounds__(kThreads) void sample(const __grid_constant__ SampleArgs args) {
  const Part& part = args.part;
  const int steps = part.a.magnitudes.width / kParts;
  const int blocks_of_a = count_blocks(part.a.magnitudes, steps);
  const bool is_a = static_cast<int>(blockIdx.x) < blocks_of_a;
  const Side& side = is_a ? part.a : part.b;
  const Place place = place_of(static_cast<int>(blockIdx.x) - (is_a ? 0 : blocks_of_a),
                               side.operand.major, side.magnitudes, steps);

  ptx::wait_for_earlier_kernels();
  const RowReader<kParts> reader(side, place.batch, place.row, part.k);
  double values[kPerThread][kParts];
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const std::uint32_t index = place.index(i);
    reader.read(values[i], index / kSampleRun * kSampleRun * args.stride + index % kSampleRun);
  }
  const RowSummary& summary = summary_of(side, place.batch, place.row);
  const double units = power_of_two(summary.exponent) * summary.units;
#pragma unroll
  for (int each = 0; each < kParts * kParts; ++each) {
    const int plane = each / kParts;
    const int of = each % kParts;
    const int across = place.step * kParts + (is_a ? of : of ^ plane);
    store_bytes(place.bytes_in(side.magnitudes, plane, across), [&](int i) {
      const double magnitude = std::fabs(values[i][of]) * units;
      return magnitude < kLargestMagnitude ? static_cast<std::uint32_t>(magnitude)
                                           : std::uint32_t{kLargestMagnitude};
    });
  }
}

// A number below 2^20 that is congruent to the integer, or for an imaginary part to s times it.
FASTGEMM_DEVICE std::uint32_t fold(std::uint64_t biased, const Modulus& modulus, int part) {
  const std::uint32_t low = ptx::dot_bytes(static_cast<std::uint32_t>(biased),
                                           modulus.powers[part][0], modulus.unbias[part]);
  return ptx::dot_bytes(static_cast<std::uint32_t>(biased >> 32), modulus.powers[part][1], low);
}

FASTGEMM_DEVICE std::uint32_t residue_of(std::uint32_t number, const Modulus& modulus) {
  return ptx::remainder(number, modulus.value, modulus.reciprocal);
}

template <int kParts>
__global__ __launch_bounds__(kThreads) void split(const __grid_constant__ SplitArgs args) {
  const Part& part = args.part;
  const int steps = part.a.residues.width;
  const int blocks_of_a = args.keeps_a ? 0 : count_blocks(part.a.residues, steps);
  const bool is_a = static_cast<int>(blockIdx.x) < blocks_of_a;
  const Side& side = is_a ? part.a : part.b;
  const Place place = place_of(static_cast<int>(blockIdx.x) - (is_a ? 0 : blocks_of_a),
                               side.operand.major, side.residues, steps);

  ptx::wait_for_earlier_kernels();
  const bool serves_one_product = side.residues.copies == part.batch;
  if (serves_one_product && part.is_refused(place.batch)) return;
  const RowReader<kParts> reader(side, place.batch, place.row, part.k);
  double values[kPerThread][kParts];
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) reader.read(values[i], args.first_k + place.index(i));
  const double scale = power_of_two(summary_of(side, place.batch, place.row).exponent);
  const double scales[] = {scale, side.operand.conjugate ? -scale : scale};
  std::uint64_t biased[kPerThread][kParts];
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
#pragma unroll
    for (int of = 0; of < kParts; ++of)
      biased[i][of] = kBias + ptx::nearest_integer(values[i][of] * scales[of]);
  }

  std::uint8_t* to = place.bytes_in(side.residues, 0, place.step);
  const std::int64_t plane_bytes = side.residues.plane_bytes();
#pragma unroll 1
  for (int index = 0; index < count_moduli(kParts); ++index, to += kParts * plane_bytes) {
    const Modulus& modulus = args.moduli[index];
    const auto folded = [&](int i, int of) { return fold(biased[i][of], modulus, of); };
    if constexpr (kParts == 1) {
      store_bytes(to, [&](int i) { return residue_of(folded(i, 0), modulus); });
    } else {
      const std::uint32_t above_any_fold = 4096 * static_cast<std::uint32_t>(modulus.value);
      store_bytes(to, [&](int i) { return residue_of(folded(i, 0) + folded(i, 1), modulus); });
      store_bytes(to + plane_bytes, [&](int i) {
        return residue_of(above_any_fold + folded(i, 0) - folded(i, 1), modulus);
      });
    }
  }
}

}  // namespace

void launch_sample(const Queue& queue, const SampleArgs& args) {
  const Part& part = args.part;
  const int steps = part.a.magnitudes.width / part.parts();
  const Grid grid{count_blocks(part.a.magnitudes, steps) + count_blocks(part.b.magnitudes, steps),
                  kThreads};
  part.parts() == 1 ? launch<sample<1>>(queue, grid, args) : launch<sample<2>>(queue, grid, args);
}

void launch_split(const Queue& queue, const SplitArgs& args) {
  const Part& part = args.part;
  const int steps = part.a.residues.width;
  const int blocks_of_a = args.keeps_a ? 0 : count_blocks(part.a.residues, steps);
  const Grid grid{blocks_of_a + (args.skips_b ? 0 : count_blocks(part.b.residues, steps)),
                  kThreads};
  if (args.keeps_a && args.skips_b) return;
  part.parts() == 1 ? launch<split<1>>(queue, grid, args) : launch<split<2>>(queue, grid, args);
}

}  // namespace fastgemm::residues
