// Pre-passes that copy an operand into a form that the tensor-core kernels can load.
#include "kernels/common/block_reader.cuh"
#include "kernels/kernels.h"
#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 32;
using Chunk = Run<std::uint32_t, kChunkBytes / 4>;

// Both passes cut each matrix into `down` x `across` pieces, one for each warp.
struct Pieces {
  RepackArgs matrix;

  std::int64_t down;
  std::int64_t across;
};

template <class Body>
FASTGEMM_DEVICE void for_each_piece(const Pieces& args, Body body) {
  constexpr int kWarps = kThreads / kWarpSize;
  ptx::wait_for_earlier_kernels();
  for (std::int64_t piece = std::int64_t{blockIdx.x} * kWarps + thread_index() / kWarpSize;
       piece < args.down * args.across * args.matrix.copies;
       piece += std::int64_t{gridDim.x} * kWarps) {
    const std::int64_t line = piece / args.across;
    body(static_cast<int>(line / args.down), static_cast<int>(line % args.down),
         static_cast<int>(piece % args.across));
  }
}

template <auto kKernel>
void launch_pieces(const Queue& queue, const Pieces& args) {
  const std::int64_t blocks =
      ceil_div(args.down * args.across * args.matrix.copies, kThreads / kWarpSize);
  launch<kKernel>(queue, {blocks_to_fill(queue, blocks, kBlocksPerMultiprocessor), kThreads}, args);
}

// Reads 16 bytes at `offset` into a line of `bytes`, which starts on an even address. Inside the
// line it reads whole words and shifts them; at its ends it touches nothing beyond.
FASTGEMM_DEVICE Chunk read_misaligned(const std::byte* line, std::int64_t offset,
                                      std::int64_t bytes) {
  const int skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(line) % 4);
  Chunk chunk;
  if (offset >= skew && offset + kChunkBytes + skew <= bytes) {
    const auto* const words = reinterpret_cast<const std::uint32_t*>(line + offset - skew);
    const auto run = load_ragged<8>(words, skew == 0 ? 4 : 5);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      chunk.at[i] = skew == 0 ? run.at[i] : run.at[i] >> 16 | run.at[i + 1] << 16;
    }
  } else {
    const auto run = load_ragged<8>(reinterpret_cast<const std::uint16_t*>(line + offset),
                                    static_cast<int>(least<std::int64_t>(bytes - offset, 16) / 2));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      chunk.at[i] = run.at[2 * i] | static_cast<std::uint32_t>(run.at[2 * i + 1]) << 16;
    }
  }
  return chunk;
}

// A piece is a few chunks for each lane, counted through the lines, so that short lines waste none.
constexpr int kChunksPerLane = 4;

constexpr std::int64_t chunks_per_line(const RepackArgs& matrix) {
  return ceil_div(
      footprint_of(matrix.from.major, matrix.rows, matrix.k).length * size_of(matrix.to.type),
      kChunkBytes);
}

__global__ __launch_bounds__(kThreads) void align_lines(const __grid_constant__ Pieces args) {
  const RepackArgs& matrix = args.matrix;
  const Footprint footprint = footprint_of(matrix.from.major, matrix.rows, matrix.k);
  const int element_bytes = size_of(matrix.to.type);
  const auto per_line = static_cast<unsigned>(chunks_per_line(matrix));
  for_each_piece(args, [&](int copy, int /*down*/, int across) {
    const std::int64_t first = std::int64_t{across} * kChunksPerLane * kWarpSize;
    const std::int64_t first_line = first / per_line;
    const auto first_in_line = static_cast<unsigned>(first % per_line + lane_index());
    Chunk chunks[kChunksPerLane];
    std::byte* targets[kChunksPerLane] = {};
#pragma unroll
    for (unsigned i = 0; i < kChunksPerLane; ++i) {
      const std::int64_t line = first_line + (first_in_line + i * kWarpSize) / per_line;
      const std::int64_t offset =
          std::int64_t{(first_in_line + i * kWarpSize) % per_line} * kChunkBytes;
      if (line >= footprint.lines) continue;
      const std::int64_t source = copy * matrix.from.batch_stride + line * matrix.from.ld;
      chunks[i] =
          read_misaligned(static_cast<const std::byte*>(matrix.from.data) + source * element_bytes,
                          offset, footprint.length * element_bytes);
      targets[i] = static_cast<std::byte*>(matrix.to.data) +
                   matrix.to.offset(copy, line, 0) * element_bytes + offset;
    }
#pragma unroll
    for (int i = 0; i < kChunksPerLane; ++i) {
      if (targets[i] != nullptr) memory_as<Chunk>(targets[i]) = chunks[i];
    }
  });
}

// A piece is 32 rows by 32 k, so that both its reads and its writes fill cache lines.
constexpr int kPieceSide = 32;

__global__ __launch_bounds__(kThreads,
                             3) void transpose_lines(const __grid_constant__ Pieces args) {
  constexpr int kLanesAcross = kPieceSide / kBlockRows;
  const RepackArgs& matrix = args.matrix;
  for_each_piece(args, [&](int copy, int down, int across) {
    const int row = down * kPieceSide + lane_index() % kLanesAcross * kBlockRows;
    const int l = across * kPieceSide + lane_index() / kLanesAcross * kBlockDepth;
    const RegisterBlock block =
        BlockReader(matrix.from, copy, matrix.rows, 0, matrix.k).read(row, l);
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i) {
      if (row + i >= matrix.rows) continue;
      float* const to = static_cast<float*>(matrix.to.data) + matrix.to.offset(copy, row + i, l);
      const float* const from = block.at[i];
      memory_as<Run<float, 4>>(to) = {from[0], from[1], from[2], from[3]};
      memory_as<Run<float, 4>>(to + 4) = {from[4], from[5], from[6], from[7]};
    }
  });
}

}  // namespace

void launch_align(const Queue& queue, const RepackArgs& args) {
  const std::int64_t chunks =
      footprint_of(args.from.major, args.rows, args.k).lines * chunks_per_line(args);
  launch_pieces<align_lines>(queue, {args, 1, ceil_div(chunks, kChunksPerLane * kWarpSize)});
}

void launch_transpose(const Queue& queue, const RepackArgs& args) {
  launch_pieces<transpose_lines>(
      queue, {args, ceil_div(args.rows, kPieceSide), ceil_div(args.k, kPieceSide)});
}

}  // namespace fastgemm
