// Stores the sums of a symmetric product on both sides of the diagonal. A block turns one square in
// shared memory, so that both stores write whole rows.
#include "kernels/passes/mirror.h"

#include "kernels/common/store_runs.cuh"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;

template <class Sum>
constexpr int kSide = sizeof(Sum) == sizeof(float) ? 64 : 32;

// Padded, so that it can be read by columns.
template <class Sum>
using Square = Sum[kSide<Sum>][kSide<Sum> + 1];

struct OrderedArgs {
  MirrorArgs mirror;
  TileOrder order;
};

// A Hermitian matrix has a real diagonal, but an Inf or a NaN must still show there.
template <class Sum>
FASTGEMM_DEVICE Sum mirror_image(Sum sum, bool conjugates, bool is_on_diagonal) {
  if constexpr (kIsComplex<Sum>) {
    if (conjugates) sum.im = (is_on_diagonal ? sum.im : 0) - sum.im;
  }
  return sum;
}

template <class T>
__global__ __launch_bounds__(kThreads) void mirror(const __grid_constant__ OrderedArgs ordered) {
  using Sum = SumOf<T>;
  constexpr int kRowStep = kThreads / kSide<Sum>;
  constexpr int kCount = kSide<Sum> / kRowStep;
  const MirrorArgs& args = ordered.mirror;
  const bool is_own_image = args.below.triangle != Triangle::none;
  const TileIndex tile = ordered.order.at(blockIdx.x);
  const Position corner{static_cast<int>(tile.m) * kSide<Sum>,
                        static_cast<int>(tile.n) * kSide<Sum>};
  const Position mine{thread_index() / kSide<Sum>, thread_index() % kSide<Sum>};
  auto& square = memory_as<Square<Sum>>(ptx::shared_memory());
  ptx::wait_for_earlier_kernels();

  const Target below{static_cast<int>(tile.layer), corner.row + mine.row, corner.col + mine.col};
  const auto has_sum = [&](int row, int col) {
    return row < args.below.m && col < args.below.n && (!is_own_image || col <= row);
  };
  const Sum* const first =
      start_of<const Sum>(args.sums, below.layer) + args.sums.offset(0, below.row, below.col);
  Run<Sum, 1> sums[kCount] = {};
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if (has_sum(below.row + i * kRowStep, below.col))
      sums[i].at[0] = first[i * kRowStep * args.sums.ld];
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) square[mine.row + i * kRowStep][mine.col] = sums[i].at[0];
  // The diagonal is stored only once, as its own image.
  if (args.sums.data != args.below.c.data) {
    store_runs<T>(args.below, below, kRowStep, sums, [&](int i) {
      const int row = below.row + i * kRowStep;
      return has_sum(row, below.col) && (!is_own_image || row != below.col);
    });
  }
  __syncthreads();

  const Target above{below.layer, corner.col + mine.row, corner.row + mine.col};
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    sums[i].at[0] = mirror_image(square[mine.col][mine.row + i * kRowStep], args.conjugates,
                                 is_own_image && above.row + i * kRowStep == above.col);
  }
  store_runs<T>(args.above, above, kRowStep, sums,
                [&](int i) { return has_sum(above.col, above.row + i * kRowStep); });
}

}  // namespace

void launch_mirror(const Queue& queue, const MirrorArgs& args) {
  with_type(args.below.c.type, [&]<class T>(T /*type*/) {
    using Sum = SumOf<T>;
    const TileOrder order = make_tile_order(args.below.m, args.below.n, args.batch, kSide<Sum>,
                                            kSide<Sum>, args.below.triangle);
    launch<mirror<T>>(queue, {order.count(), kThreads, sizeof(Square<Sum>)},
                      OrderedArgs{args, order});
  });
}

}  // namespace fastgemm
