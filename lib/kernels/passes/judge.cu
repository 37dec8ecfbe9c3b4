// For `fastgemm compare`: holds a result on the GPU against plain FMA sums, and against another
// library's result. It is not tuned.
#include "kernels/common/store_runs.cuh"
#include "kernels/kernels.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kSquare = 4;  // of elements, for each thread
constexpr int kTile = 64;
constexpr int kDepth = 16;

// `Real` is the type of the sums: double for doubles, and otherwise float.
template <class Real>
struct Tiles {
  Real a[kDepth][kTile + 1];
  Real b[kDepth][kTile + 1];
};

// A complex matrix counts as a real one with twice the columns.
template <class Real, class Matrix>
FASTGEMM_DEVICE Real element_of(const Matrix& matrix, int batch, std::int64_t row,
                                std::int64_t col) {
  if (is_complex(matrix.type)) {
    const auto value = start_of<const Complex<Real>>(matrix, batch)[matrix.offset(0, row, col / 2)];
    return col % 2 == 0 ? value.re : value.im;
  }
  const auto read = [&](auto type) {
    return to_sum(start_of<const decltype(type)>(matrix, batch)[matrix.offset(0, row, col)]);
  };
  if constexpr (std::is_same_v<Real, double>) {
    return read(double{});
  } else {
    return with_single_type(matrix.type, read);
  }
}

// A complex B is expanded, as in schemes/complex/real_product.h.
template <class Real>
FASTGEMM_DEVICE Real factor_of(const Operand& operand, bool is_b, int batch, std::int64_t row,
                               std::int64_t l) {
  if (!is_complex(operand.type)) return element_of<Real>(operand, batch, row, l);
  const std::int64_t part = is_b ? (row + l) % 2 : l % 2;
  const Real value = element_of<Real>(operand, batch, is_b ? row / 2 : row, l / 2 * 2 + part);
  return part == 1 && operand.conjugate != (is_b && row % 2 == 0) ? -value : value;
}

template <class Real>
struct Terms {
  Real chunk;  // the sum over the current chunk of k
  Real sum;
  Real magnitude;
  Real drift;  // the sum of the chunks' sizes
};

template <class Real>
FASTGEMM_DEVICE void load(Real (&tile)[kDepth][kTile + 1], const Operand& operand, bool is_b,
                          int batch, int first_row, int rows, std::int64_t first_l,
                          std::int64_t end_l) {
  for (int i = thread_index(); i < kTile * kDepth; i += kThreads) {
    const int row = operand.major == Major::k ? i / kDepth : i % kTile;
    const int l = operand.major == Major::k ? i % kDepth : i / kTile;
    const bool exists = row < rows - first_row && first_l + l < end_l;
    tile[l][row] = exists ? factor_of<Real>(operand, is_b, batch, first_row + row, first_l + l) : 0;
  }
}

template <class Real>
FASTGEMM_DEVICE void add_chunk(const JudgeArgs& args, Target corner, Position mine,
                               std::int64_t first_l, std::int64_t end_l,
                               Terms<Real> (&terms)[kSquare * kSquare]) {
  auto& tiles = memory_as<Tiles<Real>>(ptx::shared_memory());
  const auto size = [&](Real value) {
    return value == 0 ? 0 : std::fmax(std::fabs(value), Real{args.least_magnitude});
  };
  for (; first_l < end_l; first_l += kDepth) {
    load(tiles.a, args.a, false, corner.layer, corner.row, args.out.m, first_l, end_l);
    load(tiles.b, args.b, true, corner.layer, corner.col, args.out.n, first_l, end_l);
    __syncthreads();
    for (int l = 0; l < kDepth; ++l) {
#pragma unroll
      for (int i = 0; i < kSquare * kSquare; ++i) {
        const Real a = tiles.a[l][mine.row + i / kSquare];
        const Real b = tiles.b[l][mine.col + i % kSquare];
        terms[i].chunk = std::fma(a, b, terms[i].chunk);
        terms[i].magnitude = std::fma(size(a), size(b), terms[i].magnitude);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (Terms<Real>& each : terms)
    each = {0, each.sum + each.chunk, each.magnitude, each.drift + std::fabs(each.chunk)};
}

template <class Real>
FASTGEMM_DEVICE TransformOf<Real> transform_of(const Epilogue& out) {
  TransformOf<Real> transform = transform_in<Real>(out);
  if constexpr (std::is_same_v<Real, double>) {
    if (out.fusion.alpha != nullptr) transform.set_alpha(memory_as<double>(out.fusion.alpha));
    if (out.fusion.beta != nullptr) transform.set_beta(memory_as<double>(out.fusion.beta));
  }
  return transform;
}

template <class Real>
FASTGEMM_DEVICE void judge_element(const JudgeArgs& args, Target at, const Terms<Real>& terms,
                                   GpuVerdict& verdict) {
  const Fusion& fusion = args.out.fusion;
  const auto in = [&](const auto& matrix) {
    return element_of<Real>(matrix, at.layer, at.row, at.col);
  };
  const TransformOf<Real> transform = transform_of<Real>(args.out);
  const Terms<Real> used = transform.reads_inputs() ? terms : Terms<Real>{};
  const Real old = transform.reads_c() ? in(fusion.addend) : 0;
  const Real bias = fusion.bias.data != nullptr ? in(fusion.bias) : 0;
  Real expected = transform(used.sum, old) + bias;
  const Real added = std::fabs(transform(0, old)) + std::fabs(bias);
  // GELU's slope passes 1, and it has roundings of its own.
  const float slope = fusion.activation == Activation::gelu ? 2 : 1;
  const double magnitude = slope * (std::fabs(transform(used.magnitude)) + added);
  const double drift =
      args.judge.tolerance().drift(magnitude, slope * (std::fabs(transform(used.drift)) + added),
                                   NormTolerance::chunks_of(args.k));
  if constexpr (std::is_same_v<Real, float>) {
    with_activation(fusion.activation, [&](auto activate) { expected = activate(expected); });
  } else if (fusion.activation == Activation::relu && expected < 0) {
    expected = 0;
  }
  const double ours = in(args.out.c);
  args.judge.add(verdict.from_fma, ours, expected, magnitude, drift);

  const double theirs = in(args.theirs);
  if (!std::isfinite(ours - theirs)) return;
  verdict.squares += theirs * theirs;
  verdict.squares_apart += (ours - theirs) * (ours - theirs);
}

template <class Real>
__global__ __launch_bounds__(kThreads) void judge_result(const __grid_constant__ JudgeArgs args) {
  ptx::wait_for_earlier_kernels();
  const std::int64_t down = ceil_div(args.out.m, kTile);
  const std::int64_t across = ceil_div(args.out.n, kTile);
  const std::int64_t chunks = NormTolerance::chunks_of(args.k);
  const Position mine{thread_index() / (kTile / kSquare) * kSquare,
                      thread_index() % (kTile / kSquare) * kSquare};
  GpuVerdict verdict;
  for (std::int64_t tile = blockIdx.x; tile < args.batch * down * across; tile += gridDim.x) {
    const Target corner{static_cast<int>(tile / across / down),
                        static_cast<int>(tile / across % down) * kTile,
                        static_cast<int>(tile % across) * kTile};
    Terms<Real> terms[kSquare * kSquare] = {};
    for (std::int64_t i = 0; i < chunks; ++i)
      add_chunk(args, corner, mine, args.k * i / chunks, args.k * (i + 1) / chunks, terms);
#pragma unroll
    for (int i = 0; i < kSquare * kSquare; ++i) {
      const Position in_tile{mine.row + i / kSquare, mine.col + i % kSquare};
      if (in_tile.row >= args.out.m - corner.row || in_tile.col >= args.out.n - corner.col)
        continue;
      judge_element(args, {corner.layer, corner.row + in_tile.row, corner.col + in_tile.col},
                    terms[i], verdict);
    }
  }
  args.verdicts[blockIdx.x * kThreads + threadIdx.x] = verdict;
}

}  // namespace

int launch_judge(const Queue& queue, const JudgeArgs& args) {
  const auto blocks = static_cast<int>(
      least<std::int64_t>(args.batch * ceil_div(args.out.m, kTile) * ceil_div(args.out.n, kTile),
                          kGpuVerdicts / kThreads));
  if (part_of(args.a.type) == Element::f64) {
    launch<judge_result<double>>(queue, {blocks, kThreads, sizeof(Tiles<double>)}, args);
  } else {
    launch<judge_result<float>>(queue, {blocks, kThreads, sizeof(Tiles<float>)}, args);
  }
  return blocks * kThreads;
}

}  // namespace fastgemm
