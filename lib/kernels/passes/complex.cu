#include "kernels/passes/complex.h"

#include "kernels/common/store_runs.cuh"
#include "kernels/kernels.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kAtOnce = 4;  // elements for each thread, so that their loads overlap

// Gives each thread kAtOnce places in `copies` matrices, counted through their lines so that short
// ones waste no thread. All are loaded before any is stored.
template <class Load, class Store>
FASTGEMM_DEVICE void for_each_element(std::int64_t copies, Footprint footprint, Load load,
                                      Store store) {
  ptx::wait_for_earlier_kernels();
  const auto lines = static_cast<unsigned>(footprint.lines);
  const auto length = static_cast<unsigned>(footprint.length);
  const std::int64_t first = std::int64_t{blockIdx.x} * kThreads * kAtOnce;
  const std::int64_t first_line = first / length;
  const std::int64_t first_copy = first_line / lines;
  Target places[kAtOnce];
  decltype(load(Target{})) values[kAtOnce] = {};
#pragma unroll
  for (int i = 0; i < kAtOnce; ++i) {
    const unsigned along =
        static_cast<unsigned>(first - first_line * length) + i * kThreads + threadIdx.x;
    const unsigned line = static_cast<unsigned>(first_line - first_copy * lines) + along / length;
    places[i] = {static_cast<int>(least(first_copy + line / lines, copies)),
                 static_cast<int>(line % lines), static_cast<int>(along % length)};
    if (places[i].layer < copies) values[i] = load(places[i]);
  }
#pragma unroll
  for (int i = 0; i < kAtOnce; ++i) {
    if (places[i].layer < copies) store(places[i], values[i]);
  }
}

Grid grid_for(std::int64_t elements) { return {ceil_div(elements, kThreads * kAtOnce), kThreads}; }

template <class Real>
__global__ __launch_bounds__(kThreads) void rewrite(const __grid_constant__ RewriteArgs args) {
  using Pair = Run<Real, 2>;
  const Operand& from = args.from;
  const auto load = [&](Target at) {
    return start_of<const Complex<Real>>(from, at.layer)[at.row * from.ld + at.col];
  };
  const auto store = [&](Target at, Complex<Real> value) {
    Real* const line =
        static_cast<Real*>(args.to.data) + args.to.offset(at.layer, 2 * std::int64_t{at.row}, 0);
    if (args.rewrite == Rewrite::separate) {
      line[at.col] = value.re;
      line[args.to.ld + at.col] = value.im;
      return;
    }
    // The block's rows give a result's two parts, and its columns meet those of the other operand.
    const auto [re, im] = conjugate_if(from.conjugate, value);
    const Real sign = args.other_is_conjugate ? -1 : 1;
    const bool by_k = from.major == Major::k;
    memory_as<Pair>(line + 2 * at.col) = {re, by_k ? -sign * im : im};
    memory_as<Pair>(line + args.to.ld + 2 * at.col) = {by_k ? im : -sign * im, sign * re};
  };
  for_each_element(args.copies, footprint_of(from.major, args.rows, args.k), load, store);
}

template <class Real>
__global__ __launch_bounds__(kThreads) void combine(const __grid_constant__ CombineArgs args) {
  const Output& sums = args.sums;
  const auto load = [&](Target at) -> Complex<Real> {
    if (sums.data == nullptr) return {};
    const int rows = args.form == ComplexForm::expand_b ? 1 : 2;
    const Real* const line =
        static_cast<const Real*>(sums.data) + sums.offset(at.layer, std::int64_t{rows} * at.row, 0);
    if (args.form == ComplexForm::expand_a) return {line[at.col], line[sums.ld + at.col]};
    const auto [with_re, with_im] = memory_as<Run<Real, 2>>(line + 2 * at.col).at;
    if (args.form == ComplexForm::expand_b) return {with_re, with_im};
    const auto of_im = memory_as<Run<Real, 2>>(line + sums.ld + 2 * at.col);
    const Real sign_a = args.conjugate_a ? -1 : 1;
    const Real sign_b = args.conjugate_b ? -1 : 1;
    return {with_re - sign_a * sign_b * of_im.at[1], sign_b * with_im + sign_a * of_im.at[0]};
  };
  for_each_element(args.batch, {args.out.m, args.out.n}, load, [&](Target at, Complex<Real> sum) {
    store_element<Complex<Real>>(args.out, at, sum);
  });
}

}  // namespace

void launch_rewrite(const Queue& queue, const RewriteArgs& args) {
  const Grid grid = grid_for(args.copies * args.rows * args.k);
  args.to.type == Element::f32 ? launch<rewrite<float>>(queue, grid, args)
                               : launch<rewrite<double>>(queue, grid, args);
}

void launch_combine(const Queue& queue, const CombineArgs& args) {
  const Grid grid = grid_for(args.batch * args.out.m * args.out.n);
  args.out.c.type == Element::c32 ? launch<combine<float>>(queue, grid, args)
                                  : launch<combine<double>>(queue, grid, args);
}

}  // namespace fastgemm
