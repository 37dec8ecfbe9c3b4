// The pre-pass that copies operands into a form that the tensor-core kernels can load.
#include "kernels/common/block_reader.cuh"
#include "kernels/kernels.h"
#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;
constexpr int kBlocksPerMultiprocessor = 32;
using Vector = Run<std::uint32_t, kVectorBytes / 4>;

// Each matrix is cut into `down` x `across` pieces, one for each warp.
struct Pieces {
  RepackArgs matrix;
  std::int64_t down;
  std::int64_t across;

  constexpr std::int64_t count() const { return down * across * matrix.copies; }
};

struct BothOperands {
  Pieces of[2];
};

// Reads 16 bytes at `offset` into a line of `bytes`, which starts on an even address. Inside the
// line it reads whole words and shifts them; at its ends it touches nothing beyond.
FASTGEMM_DEVICE Vector read_misaligned(const std::byte* line, std::int64_t offset,
                                       std::int64_t bytes) {
  const int skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(line) % 4);
  Vector vector;
  if (offset >= skew && offset + kVectorBytes + skew <= bytes) {
    const auto* const words = reinterpret_cast<const std::uint32_t*>(line + offset - skew);
    const auto run = load_ragged<8>(words, skew == 0 ? 4 : 5);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      vector.at[i] = skew == 0 ? run.at[i] : run.at[i] >> 16 | run.at[i + 1] << 16;
    }
  } else {
    const auto run = load_ragged<8>(reinterpret_cast<const std::uint16_t*>(line + offset),
                                    static_cast<int>(least<std::int64_t>(bytes - offset, 16) / 2));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      vector.at[i] = run.at[2 * i] | static_cast<std::uint32_t>(run.at[2 * i + 1]) << 16;
    }
  }
  return vector;
}

// A piece is a few vectors for each lane, counted through the lines, so that short lines waste
// none.
constexpr int kVectorsPerLane = 4;

constexpr std::int64_t vectors_per_line(const RepackArgs& matrix) {
  return ceil_div(
      footprint_of(matrix.from.major, matrix.rows, matrix.k).length * size_of(matrix.to.type),
      kVectorBytes);
}

FASTGEMM_DEVICE void align_piece(const RepackArgs& matrix, int copy, int across) {
  const Footprint footprint = footprint_of(matrix.from.major, matrix.rows, matrix.k);
  const int element_bytes = size_of(matrix.to.type);
  const auto per_line = static_cast<unsigned>(vectors_per_line(matrix));
  const std::int64_t first = std::int64_t{across} * kVectorsPerLane * kWarpSize;
  const std::int64_t first_line = first / per_line;
  const auto first_in_line = static_cast<unsigned>(first % per_line + lane_index());
  Operand in_bytes = matrix.from;
  in_bytes.batch_stride *= element_bytes;
  const auto* const source = start_of<const std::byte>(in_bytes, copy);
  Vector vectors[kVectorsPerLane];
  std::byte* targets[kVectorsPerLane] = {};
#pragma unroll
  for (unsigned i = 0; i < kVectorsPerLane; ++i) {
    const std::int64_t line = first_line + (first_in_line + i * kWarpSize) / per_line;
    const std::int64_t offset =
        std::int64_t{(first_in_line + i * kWarpSize) % per_line} * kVectorBytes;
    if (line >= footprint.lines) continue;
    vectors[i] = read_misaligned(source + line * matrix.from.ld * element_bytes, offset,
                                 footprint.length * element_bytes);
    targets[i] = static_cast<std::byte*>(matrix.to.data) +
                 matrix.to.offset(copy, line, 0) * element_bytes + offset;
  }
#pragma unroll
  for (int i = 0; i < kVectorsPerLane; ++i) {
    if (targets[i] != nullptr) memory_as<Vector>(targets[i]) = vectors[i];
  }
}

// A piece is 32 rows by 32 k, so that both its reads and its writes fill cache lines.
constexpr int kPieceSide = 32;

FASTGEMM_DEVICE void transpose_piece(const RepackArgs& matrix, int copy, int down, int across) {
  constexpr int kLanesAcross = kPieceSide / kBlockRows;
  const int row = down * kPieceSide + lane_index() % kLanesAcross * kBlockRows;
  const int l = across * kPieceSide + lane_index() / kLanesAcross * kBlockDepth;
  const RegisterBlock block = BlockReader(matrix.from, copy, matrix.rows, 0, matrix.k).read(row, l);
#pragma unroll
  for (int i = 0; i < kBlockRows; ++i) {
    if (row + i >= matrix.rows) continue;
    float* const to = static_cast<float*>(matrix.to.data) + matrix.to.offset(copy, row + i, l);
    const float* const from = block.at[i];
    memory_as<Run<float, 4>>(to) = {from[0], from[1], from[2], from[3]};
    memory_as<Run<float, 4>>(to + 4) = {from[4], from[5], from[6], from[7]};
  }
}

// Without the code to transpose, more blocks fit a multiprocessor.
template <bool kMayTranspose>
__global__ __launch_bounds__(kThreads, kMayTranspose ? 3 : 4) void repack(
    const __grid_constant__ BothOperands args) {
  const std::int64_t in_first = args.of[0].count();
  ptx::wait_for_earlier_kernels();
  for (std::int64_t index = std::int64_t{blockIdx.x} * kWarps + thread_index() / kWarpSize;
       index < in_first + args.of[1].count(); index += std::int64_t{gridDim.x} * kWarps) {
    const Pieces& pieces = args.of[index < in_first ? 0 : 1];
    const std::int64_t piece = index < in_first ? index : index - in_first;
    const std::int64_t line = piece / pieces.across;
    const auto across = static_cast<int>(piece % pieces.across);
    if (kMayTranspose && pieces.matrix.prepass == Prepass::transpose) {
      transpose_piece(pieces.matrix, static_cast<int>(line / pieces.down),
                      static_cast<int>(line % pieces.down), across);
    } else {
      align_piece(pieces.matrix, static_cast<int>(line), across);
    }
  }
}

Pieces cut(const RepackArgs& matrix) {
  if (matrix.prepass == Prepass::transpose) {
    return {matrix, ceil_div(matrix.rows, kPieceSide), ceil_div(matrix.k, kPieceSide)};
  }
  const std::int64_t vectors =
      footprint_of(matrix.from.major, matrix.rows, matrix.k).lines * vectors_per_line(matrix);
  return {matrix, 1, ceil_div(vectors, kVectorsPerLane * kWarpSize)};
}

}  // namespace

void launch_repack(const Queue& queue, const RepackArgs& a, const RepackArgs& b) {
  const BothOperands args{{cut(a), cut(b)}};
  const std::int64_t pieces = args.of[0].count() + args.of[1].count();
  if (pieces == 0) return;
  const Grid grid{blocks_to_fill(queue, ceil_div(pieces, kWarps), kBlocksPerMultiprocessor),
                  kThreads};
  if (a.prepass == Prepass::transpose || b.prepass == Prepass::transpose) {
    launch<repack<true>>(queue, grid, args);
  } else {
    launch<repack<false>>(queue, grid, args);
  }
}

}  // namespace fastgemm
