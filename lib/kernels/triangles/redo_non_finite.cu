// Sums the results of a filled triangle again, by FMA and without its zeros, where they are not
// finite. Nearly always one look at each right-hand side shows that there are none.
#include "kernels/common/magnitudes.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "kernels/triangles/triangles.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kSidesPerBlock = 4;
using Values = Run<float, kSidesPerBlock>;

struct RedoArgs {
  Operand triangle;
  Operand sides;
  Operand results;  // indexed as the sides are
  float alpha;
  int size;
  int count;
};

FASTGEMM_DEVICE float& element(const Operand& matrix, int row, int l) {
  return const_cast<float*>(static_cast<const float*>(matrix.data))[matrix.offset(0, row, l)];
}

// A warp takes a row of the triangle at a time.
__global__ __launch_bounds__(kThreads) void redo_sides(const __grid_constant__ RedoArgs args) {
  const int first_side = static_cast<int>(blockIdx.x) * kSidesPerBlock;
  const auto side_at = [&](int i) { return least(first_side + i, args.count - 1); };
  const bool is_lower = args.triangle.nonzeros == Triangle::lower;
  ptx::wait_for_earlier_kernels();
  // The longest row meets all of a right-hand side.
  const int longest = is_lower ? args.size - 1 : 0;
  const float sample = element(args.results, side_at(thread_index() % kSidesPerBlock), longest);
  if (!ptx::barrier_any(1, kThreads, !is_finite(sample))) return;

  Values* const x = &memory_as<Values>(ptx::shared_memory());
  for (int l = thread_index(); l < args.size; l += kThreads) {
    for (int i = 0; i < kSidesPerBlock; ++i) x[l].at[i] = element(args.sides, side_at(i), l);
  }
  __syncthreads();
  for (int row = thread_index() / kWarpSize; row < args.size; row += kThreads / kWarpSize) {
    Values sums{};
    const int end = is_lower ? row + 1 : args.size;
    for (int l = (is_lower ? 0 : row) + lane_index(); l < end; l += kWarpSize) {
      const float factor = element(args.triangle, row, l);
      const Values values = x[l];
#pragma unroll
      for (int i = 0; i < kSidesPerBlock; ++i) sums.at[i] = fmaf(factor, values.at[i], sums.at[i]);
    }
#pragma unroll
    for (int i = 0; i < kSidesPerBlock; ++i) {
      for (int lanes = 1; lanes < kWarpSize; lanes *= 2)
        sums.at[i] += ptx::shuffle_xor(sums.at[i], lanes);
      if (lane_index() != i || first_side + i >= args.count) continue;
      float& result = element(args.results, first_side + i, row);
      if (!is_finite(result)) result = args.alpha * sums.at[i];
    }
  }
}

}  // namespace

void launch_redo_non_finite(const Queue& queue, const Problem& product) {
  const bool is_b = product.b.nonzeros != Triangle::none;
  const RedoArgs args{is_b ? product.b : product.a,
                      is_b ? product.a : product.b,
                      {product.c.data, product.c.ld, 0, is_b ? Major::k : Major::mn},
                      product.alpha.as<float>(),
                      static_cast<int>(product.k),
                      static_cast<int>(is_b ? product.m : product.n)};
  launch<redo_sides>(
      queue,
      {ceil_div(args.count, kSidesPerBlock), kThreads, kLargestFilledTriangle * sizeof(Values)},
      args);
}

}  // namespace fastgemm
