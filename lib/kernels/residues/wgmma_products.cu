// Multiplies planes on Hopper. A pair of persistent blocks takes 256 x 256 sums at a time.
//
// In each block, one thread has TMA fill a ring of stages: with a square of A for its own block,
// and with one of the two squares of B for both. Two warpgroups multiply 64 rows each.
#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/integer_wgmma.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/residues/product_tile.cuh"

namespace fastgemm::residues {
namespace {

constexpr int kPair = 2;
constexpr int kGroupThreads = 4 * kWarpSize;
constexpr int kGroupRows = 64;
constexpr int kConsumerGroups = kSquareSide / kGroupRows;
constexpr int kThreads = (1 + kConsumerGroups) * kGroupThreads;
constexpr int kStages = 4;

struct Args {
  TensorMap a;
  TensorMap b;
  ProductArgs product;
  TileOrder order;
};

struct Stage {
  std::byte a[kSquareBytes];
  std::byte b[kPair][kSquareBytes];
};

struct Ring {
  Stage stages[kStages];
  ptx::Barrier full[kStages];
  ptx::Barrier empty[kStages];
  // Sent along with a tile's first stage, so that no tensor core waits for the tile order.
  TileBytes tiles[kStages];
  bool is_past_last_tile[kStages];
};

// Both roles count the stages that they have been through, and find their place in the ring by it.
constexpr int stage_of(std::uint32_t turn) { return static_cast<int>(turn % kStages); }
constexpr int parity_of(std::uint32_t turn) { return static_cast<int>(turn / kStages % 2); }

FASTGEMM_DEVICE void produce(Ring& ring, const Args& args) {
  const ProductArgs& product = args.product;
  const int rank = ptx::cluster_rank();
  std::uint32_t turn = 0;
  // On the first lap this waits for the phase before the first, which counts as complete.
  const auto wait_until_empty = [&] { ring.empty[stage_of(turn)].wait(parity_of(turn) ^ 1); };
  const bool has_no_work = product.part.batch == 1 && product.part.is_refused(0);
  const std::uint32_t end = has_no_work ? 0 : args.order.count();
#pragma unroll 1
  for (std::uint32_t position = blockIdx.x / kPair; position < end; position += gridDim.x / kPair) {
    ProductTile tile(product, args.order.at(position), kPair * kSquareSide);
    if (!tile.is_needed) continue;
    tile.down += rank;
    const int of_a = product.a.square_index(tile.batch, tile.plane, tile.down, 0);
    const int of_b =
        product.b.square_index(tile.batch, product.plane_of_b(tile.plane), tile.across + rank, 0);
    wait_until_empty();
    ring.tiles[stage_of(turn)] = TileBytes(product, tile);
#pragma unroll 1
    for (int step = 0; step < product.a.width; ++step, ++turn) {
      Stage& stage = ring.stages[stage_of(turn)];
      ptx::Barrier& full = ring.full[stage_of(turn)];
      wait_until_empty();
      full.arrive_expecting(sizeof(Stage));
      ptx::load_box(stage.a, args.a, {0, 0, of_a + step}, full, false);
      ptx::multicast_box(stage.b[rank], args.b, {0, 0, of_b + step}, full, false);
    }
  }
  wait_until_empty();
  ring.is_past_last_tile[stage_of(turn)] = true;
  ring.full[stage_of(turn)].arrive_expecting(0);
  // The other block signals this one's barriers, so they must last until it has finished.
  for (int stage = 1; stage < kStages; ++stage) {
    ++turn;
    wait_until_empty();
  }
}

FASTGEMM_DEVICE std::uint64_t describe(const std::byte* rows, int l) {
  return moved_descriptor(wgmma_descriptor(ptx::shared_address(rows), 0), l);
}

FASTGEMM_DEVICE void consume(Ring& ring, const Args& args, int warp) {
  constexpr int kStrips = kRowMultiple / kStripCols;
  const int row = warp * kStripRows;
  const int group_offset = row / kGroupRows * kGroupRows * kSquareSide;
  const auto release = [&](std::uint32_t turn) {
    __syncwarp();  // all lanes have read what came with the stage
    if (this_lane() < kPair) ring.empty[stage_of(turn)].arrive_in_block(this_lane());
  };
  for (std::uint32_t turn = 0;;) {
    ring.full[stage_of(turn)].wait(parity_of(turn));
    if (ring.is_past_last_tile[stage_of(turn)]) return;
    const TileBytes bytes = ring.tiles[stage_of(turn)];
    std::uint32_t sums[kStrips * kSumsPerStrip] = {};
    if (args.product.result == Result::more_residues) {
#pragma unroll
      for (int i = 0; i < kStrips; ++i)
        bytes.load_strip(args.product, sums + i * kSumsPerStrip, row, i * kStripCols);
    }
    ptx::fence_registers(sums);
    // If the loop could run no step at all, the compiler would make each wgmma wait for the last.
#pragma unroll 1
    for (int step = 0; step == 0 || step < args.product.a.width; ++step, ++turn) {
      const Stage& stage = ring.stages[stage_of(turn)];
      ring.full[stage_of(turn)].wait(parity_of(turn));
      ptx::begin_wgmma();
#pragma unroll
      for (int l = 0; l < kSquareSide; l += kStepDepth)
        ptx::wgmma_bytes(sums, describe(stage.a + group_offset, l), describe(stage.b[0], l));
      ptx::commit_wgmma();
      ptx::wait_for_wgmma<1>();
      if (step != 0) release(turn - 1);
    }
    ptx::wait_for_wgmma<0>();
    ptx::fence_registers(sums);
    release(turn - 1);
#pragma unroll
    for (int i = 0; i < kStrips; ++i)
      bytes.store_strip(args.product, sums + i * kSumsPerStrip, row, i * kStripCols);
  }
}

__global__ __launch_bounds__(kThreads, 1) void wgmma_products(const __grid_constant__ Args args) {
  constexpr int kGroupWarps = kGroupThreads / kWarpSize;
  auto& ring = *reinterpret_cast<Ring*>(ptx::shared_memory());
  const int warp = ptx::warp_index();
  if (this_thread() == 0) {
    ptx::prefetch_map(args.a);
    ptx::prefetch_map(args.b);
    for (int stage = 0; stage < kStages; ++stage) {
      ring.is_past_last_tile[stage] = false;
      ring.full[stage].init(1);
      ring.empty[stage].init(kPair * kConsumerGroups * kGroupWarps);
    }
    ptx::Barrier::publish();
  }
  ptx::sync_cluster();
  ptx::wait_for_earlier_kernels();

  if (warp < kGroupWarps) {
    ptx::shrink_registers_to<40>();
    if (warp == 0 && ptx::elect_one_lane()) produce(ring, args);
  } else {
    ptx::grow_registers_to<232>();
    consume(ring, args, warp - kGroupWarps);
  }
}

// To TMA each square is a matrix, of pairs of bytes.
TensorMap map_squares(const OperandPlanes& planes) {
  return make_tensor_map({.data = planes.data,
                          .format = Format::f16,
                          .footprint = {kSquareSide, kSquareSide / 2},
                          .ld = kSquareSide / 2,
                          .batch_stride = kSquareBytes / 2,
                          .count = planes.count_squares()},
                         kSquareSide);
}

}  // namespace

void launch_wgmma_products(const Queue& queue, const ProductArgs& args) {
  const TileOrder order = order_of_tiles(args, kPair * kSquareSide);
  const std::int64_t pairs =
      least<std::int64_t>(order.count(), queue.device->multiprocessors / kPair);
  launch<wgmma_products>(queue, {pairs * kPair, kThreads, sizeof(Ring), kPair},
                         Args{map_squares(args.a), map_squares(args.b), args, order});
}

}  // namespace fastgemm::residues
