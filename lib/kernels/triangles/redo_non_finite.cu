// Sums the results of a filled triangle again, by FMA and without its zeros, where they are not
// finite. Nearly always one look at each right-hand side shows that there are none.
#include "kernels/common/config.cuh"
#include "kernels/common/magnitudes.cuh"
#include "kernels/ptx/named_barrier.cuh"
#include "kernels/simt/rows.h"
#include "kernels/simt/simt_tile.cuh"
#include "kernels/triangles/triangles.h"

namespace fastgemm {
namespace {

constexpr std::size_t kRow = first_row_of(SimtRows::kAll, Family::simt, Format::f32);
constexpr int kSide = SimtRows::kAll[kRow].tile_m;

struct RedoArgs {
  GemmArgs gemm;    // A is the triangle, and B the right-hand sides
  Operand results;  // indexed as those are
  float alpha;
};

FASTGEMM_DEVICE float& element(const Operand& matrix, int row, int l) {
  return const_cast<float*>(static_cast<const float*>(matrix.data))[matrix.offset(0, row, l)];
}

// Whether the zeros in a tile's rows can have met a value that is not finite.
FASTGEMM_DEVICE bool is_spoilt(const RedoArgs& args, const Work& work, bool is_lower) {
  const GemmArgs& gemm = args.gemm;
  const auto side_at = [&](int i) { return least(work.col + i, gemm.n - 1); };
  // The longest row meets all of a right-hand side.
  const float sample = element(args.results, side_at(thread_index()), is_lower ? gemm.k - 1 : 0);
  if (!ptx::barrier_any(1, kSide, !is_finite(sample))) return false;
  const int end = is_lower ? gemm.k : least(work.row + kSide, gemm.k);
  const bool by_k = gemm.b.major == Major::k;  // neighbouring threads read neighbours
  bool found = false;
#pragma unroll 1
  for (int first = is_lower ? work.row : 0; first < end; first += kSide) {
#pragma unroll 16
    for (int i = 0; i < kSide; ++i) {
      found |= !is_finite(element(gemm.b, side_at(by_k ? i : thread_index()),
                                  least(first + (by_k ? thread_index() : i), end - 1)));
    }
    if (ptx::barrier_any(1, kSide, found)) return true;
  }
  return false;
}

template <class Config>
__global__ __launch_bounds__(kSide) void redo_tile(const __grid_constant__ RedoArgs args) {
  static_assert(Config::kTileN == kSide && Config::kThreads == kSide);
  const GemmArgs& gemm = args.gemm;
  const bool is_lower = gemm.a.nonzeros == Triangle::lower;
  const int across = ceil_div(gemm.n, kSide);
  const int down = static_cast<int>(blockIdx.x) / across;  // the longest rows go first
  const int row = (is_lower ? ceil_div(gemm.m, kSide) - 1 - down : down) * kSide;
  const Work work{.row = row,
                  .col = static_cast<int>(blockIdx.x) % across * kSide,
                  .batch = 0,
                  .slice = 0,
                  .layer = 0,
                  .k_begin = is_lower ? 0 : row,
                  .k_count = is_lower ? least(row + kSide, gemm.k) : gemm.k - row};
  ptx::wait_for_earlier_kernels();
  if (!is_spoilt(args, work, is_lower)) return;

  SimtTile<Config> tile;
  // Up to this k, the first row has the terms of a lower triangle, or the zeros of an upper one.
  const int last_before = is_lower ? row : -1;
  tile.multiply(gemm, work, [&](int i, int l) { return (l - i <= last_before) == is_lower; });
  tile.for_each_sum([&](Position at, float sum) {
    if (work.row + at.row >= gemm.m || work.col + at.col >= gemm.n) return;
    float& result = element(args.results, work.col + at.col, work.row + at.row);
    if (!is_finite(result)) result = args.alpha * sum;
  });
}

}  // namespace

void launch_redo_non_finite(const Queue& queue, const Problem& product) {
  const bool is_b = product.b.nonzeros != Triangle::none;
  RedoArgs args{.gemm = {},
                .results = {product.c.data, product.c.ld, 0, is_b ? Major::k : Major::mn},
                .alpha = product.alpha.as<float>()};
  GemmArgs& gemm = args.gemm;
  gemm.a = is_b ? product.b : product.a;
  gemm.b = is_b ? product.a : product.b;
  gemm.m = gemm.k = gemm.out.m = static_cast<int>(product.k);
  gemm.n = gemm.out.n = static_cast<int>(is_b ? product.m : product.n);
  gemm.tuning.sum_length = 256;
  const auto launch_for = [&]<class Config>(Config /*config*/) {
    launch<redo_tile<Config>>(queue,
                              {std::int64_t{ceil_div(gemm.m, kSide)} * ceil_div(gemm.n, kSide),
                               kSide, SimtTile<Config>::kSharedBytes},
                              args);
  };
  // A filled triangle is K-major.
  gemm.b.major == Major::k ? launch_for(KernelConfig<SimtRows, kRow, Major::k, Major::k>{})
                           : launch_for(KernelConfig<SimtRows, kRow, Major::k, Major::mn>{});
}

}  // namespace fastgemm
