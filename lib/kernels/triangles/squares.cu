// Completes symmetric, Hermitian and triangular matrices.
#include "kernels/common/basics.cuh"
#include "kernels/triangles/triangles.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
// The mirrored half is read across its rows, and 8 rows of threads still use whole sectors.
constexpr int kSide = 32;
constexpr int kRowsAtOnce = kThreads / kSide;

struct FillArgs {
  Operand from;
  Output to;
  int size;
  Structure structure;
};

template <class T>
FASTGEMM_DEVICE T filled_value(const FillArgs& args, int row, int l) {
  const bool is_stored = is_inside(args.structure.stored, row, l);
  if constexpr (std::is_same_v<T, float>) {
    if (args.structure.is_triangular() &&
        (!is_stored || (row == l && args.structure.has_unit_diagonal)))
      return is_stored ? 1 : 0;
  }
  T value = static_cast<const T*>(
      args.from.data)[is_stored ? args.from.offset(0, row, l) : args.from.offset(0, l, row)];
  if constexpr (kIsComplex<T>) {
    if (args.structure.is_hermitian && !is_stored) value.im = -value.im;
    if (args.structure.is_hermitian && row == l) value.im = 0;
  }
  return value;
}

template <class T>
__global__ __launch_bounds__(kThreads) void fill_square(const __grid_constant__ FillArgs args) {
  const int squares = ceil_div(args.size, kSide);
  const int row = static_cast<int>(blockIdx.x) / squares * kSide + thread_index() / kSide;
  const int l = static_cast<int>(blockIdx.x) % squares * kSide + thread_index() % kSide;
  ptx::wait_for_earlier_kernels();
  if (l >= args.size) return;
  // All are read before any is written, so that the reads overlap.
  T values[kSide / kRowsAtOnce];
#pragma unroll
  for (int i = 0; i < kSide / kRowsAtOnce; ++i)
    values[i] = filled_value<T>(args, least(row + i * kRowsAtOnce, args.size - 1), l);
#pragma unroll
  for (int i = 0; i < kSide / kRowsAtOnce; ++i) {
    if (row + i * kRowsAtOnce < args.size)
      static_cast<T*>(args.to.data)[args.to.offset(0, row + i * kRowsAtOnce, l)] = values[i];
  }
}

struct DiagonalArgs {
  Output c;
  std::int64_t size;
};

template <class T>
__global__ __launch_bounds__(kThreads) void real_diagonal(
    const __grid_constant__ DiagonalArgs args) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + thread_index();
  ptx::wait_for_earlier_kernels();
  if (i < args.size) static_cast<T*>(args.c.data)[args.c.offset(0, i, i)].im = 0;
}

}  // namespace

void launch_fill_square(const Queue& queue, const Problem& problem, const Output& to) {
  const std::int64_t squares = ceil_div(problem.k, kSide);
  with_type(to.type, [&]<class T>(T /*type*/) {
    launch<fill_square<SumOf<T>>>(
        queue, {squares * squares, kThreads},
        FillArgs{problem.square(), to, static_cast<int>(problem.k), problem.structure});
  });
}

void launch_real_diagonal(const Queue& queue, const Problem& problem) {
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    if constexpr (kIsComplex<T>) {
      launch<real_diagonal<T>>(queue, {ceil_div(problem.m, kThreads), kThreads},
                               DiagonalArgs{problem.c, problem.m});
    }
  });
}

}  // namespace fastgemm
