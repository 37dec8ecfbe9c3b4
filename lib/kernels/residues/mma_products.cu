// Multiplies planes with mma.sync, from sm_80 on. A block takes 128 x 256 sums, and each of its
// eight warps 64 x 64. Two stages of three squares are all that a GeForce GPU has room for.
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/residues/product_tile.cuh"
#include "tile/shared_layout.h"

namespace fastgemm::residues {
namespace {

constexpr int kWarpSide = 64;
constexpr int kWarpsAcross = kRowMultiple / kWarpSide;
constexpr int kThreads = kSquareSide / kWarpSide * kWarpsAcross * kWarpSize;
constexpr int kStrips = kWarpSide / kStripRows;
constexpr int kStageBytes = 3 * kSquareBytes;

// A stage is 128 rows of A, and then 256 of B.
using Layout = SwizzledLayout<1, 3 * kSquareSide>;

struct Args {
  ProductArgs product;
  TileOrder order;
};

FASTGEMM_DEVICE void copy_square(std::byte* to, const std::uint8_t* from) {
#pragma unroll
  for (int first = 0; first < kSquareBytes; first += kThreads * kVectorBytes) {
    const int byte = this_thread() * kVectorBytes;
    ptx::copy_async(to + first + Layout::offset(byte / kSquareSide, byte % kSquareSide),
                    from + first + byte);
  }
}

// `row` and `col` are the warp's first rows of A and of B in the stage.
FASTGEMM_DEVICE void multiply_stage(std::uint32_t (&sums)[kStrips][kSumsPerStrip],
                                    const std::byte* stage, int row, int col) {
  const Position in_a = matrix_line_down_first(this_lane());
  const Position in_b = matrix_line_across_first(this_lane());
  const int of_a = Layout::offset(row + in_a.row, in_a.col * kVectorBytes);
  const int of_b = Layout::offset(col + in_b.row, in_b.col * kVectorBytes);
#pragma unroll
  for (int l = 0; l < kSquareSide; l += kStepDepth) {
    std::uint32_t a[kStrips][4];
    std::uint32_t b[kStrips][4];
#pragma unroll
    for (int i = 0; i < kStrips; ++i) {
      ptx::load_matrices<false>(a[i], stage + Layout::moved(of_a, i * kStripRows, l));
      ptx::load_matrices<false>(b[i], stage + Layout::moved(of_b, i * kStripRows, l));
    }
#pragma unroll
    for (int i = 0; i < kStrips; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * kStrips; ++j)
        ptx::mma_bytes(&sums[i][4 * j], a[i], b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
    }
  }
}

__global__ __launch_bounds__(kThreads, 1) void mma_products(const __grid_constant__ Args args) {
  ptx::wait_for_earlier_kernels();
  const ProductArgs& product = args.product;
  const ProductTile tile(product, args.order.at(blockIdx.x), kSquareSide);
  if (!tile.is_needed) return;
  const auto stage = [](int step) { return ptx::shared_memory() + step % 2 * kStageBytes; };
  const auto start_copies = [&](int step) {
    copy_square(stage(step), product.a.square(tile.batch, tile.plane, tile.down, step));
    for (int i = 0; i < 2; ++i) {
      copy_square(
          stage(step) + (1 + i) * kSquareBytes,
          product.b.square(tile.batch, product.plane_of_b(tile.plane), tile.across + i, step));
    }
    ptx::commit_copies();
  };
  start_copies(0);

  const int row = this_warp() / kWarpsAcross * kWarpSide;
  const int col = this_warp() % kWarpsAcross * kWarpSide;
  const TileBytes bytes(product, tile);
  std::uint32_t sums[kStrips][kSumsPerStrip] = {};
  if (product.result == Result::more_residues) {
#pragma unroll
    for (int i = 0; i < kStrips; ++i) bytes.load_strip(product, sums[i], row + i * kStripRows, col);
  }
#pragma unroll 1
  for (int step = 0; step < product.a.width; ++step) {
    ptx::wait_for_copies<0>();
    __syncthreads();
    if (step + 1 < product.a.width) start_copies(step + 1);
    multiply_stage(sums, stage(step), row, kSquareSide + col);
  }
#pragma unroll
  for (int i = 0; i < kStrips; ++i) bytes.store_strip(product, sums[i], row + i * kStripRows, col);
}

}  // namespace

void launch_mma_products(const Queue& queue, const ProductArgs& args) {
  const TileOrder order = order_of_tiles(args, kSquareSide);
  launch<mma_products>(queue, {order.count(), kThreads, 2 * kStageBytes}, Args{args, order});
}

}  // namespace fastgemm::residues
