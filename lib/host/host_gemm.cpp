#include "host/host_gemm.h"

#include <algorithm>
#include <vector>

#include "core/call.h"

namespace fastgemm {
namespace {

// Large enough that widening costs little beside multiplying; 20 MiB of buffers in all.
constexpr std::int64_t kBlockSide = 1536;
constexpr std::int64_t kBlockDepth = 896;

// Sets each element of a single C to `value(row, col)` + beta * C.
template <class Value>
void update_c(const Problem& problem, Value value) {
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for (std::int64_t row = 0; row < problem.m; ++row) {
      T* const line = static_cast<T*>(problem.c.data) + problem.c.offset(0, row, 0);
      for (std::int64_t col = 0; col < problem.n; ++col) {
        const float old = problem.beta == 0 ? 0 : problem.beta * widen(line[col]);
        line[col] = narrow<T>(value(row, col) + old);
      }
    }
  });
}

// A dense FP32 copy of `depth` k of an operand, from `first_l` on.
Operand widen_panel(const Operand& operand, Element type, std::int64_t rows, std::int64_t first_l,
                    std::int64_t depth, float* buffer) {
  const Footprint footprint = footprint_of(operand.major, rows, depth);
  with_type(type, [&]<class T>(T /*type*/) {
    const T* const first = static_cast<const T*>(operand.data) + operand.offset(0, 0, first_l);
    for (std::int64_t line = 0; line < footprint.lines; ++line) {
      const T* const from = first + line * operand.ld;
      std::transform(from, from + footprint.length, buffer + line * footprint.length,
                     [](T value) { return widen(value); });
    }
  });
  return {buffer, footprint.length, 0, operand.major};
}

// For what the host's sgemm cannot take as it is. Sums stay in FP32 until the one rounding into C.
void multiply_through_copies(const Problem& problem, const HostBlas& blas) {
  const std::int64_t most_m = std::min(problem.m, kBlockSide);
  const std::int64_t most_n = std::min(problem.n, kBlockSide);
  const std::int64_t most_k = std::min(problem.k, kBlockDepth);
  std::vector<float> a(static_cast<std::size_t>(most_m * most_k));
  std::vector<float> b(static_cast<std::size_t>(most_n * most_k));
  std::vector<float> sums(static_cast<std::size_t>(most_m * most_n));

  for_each_part(problem, {1, most_m, most_n}, [&](const Problem& block) {
    for (std::int64_t l = 0; l < block.k; l += most_k) {
      const std::int64_t depth = std::min(most_k, block.k - l);
      blas.sgemm({.m = block.m,
                  .n = block.n,
                  .k = depth,
                  .beta = l == 0 ? 0.0F : 1.0F,
                  .a = widen_panel(block.a, block.input, block.m, l, depth, a.data()),
                  .b = widen_panel(block.b, block.input, block.n, l, depth, b.data()),
                  .c = {sums.data(), block.n}});
    }
    update_c(block, [&](std::int64_t row, std::int64_t col) {
      return block.alpha * sums[static_cast<std::size_t>(row * block.n + col)];
    });
  });
}

}  // namespace

void multiply_on_host(const Problem& problem, const HostBlas& blas) {
  if (problem.input == Element::f32 &&
      std::max({problem.a.ld, problem.b.ld, problem.c.ld}) <= kMaxSize) {
    if (problem.batch == 1) return blas.sgemm(problem);
    for_each_part(problem, {1, problem.m, problem.n}, [&](const Problem& one) { blas.sgemm(one); });
  } else {
    multiply_through_copies(problem, blas);
  }
}

void scale_on_host(const Problem& problem) {
  Problem result_only = problem;
  result_only.a = result_only.b = {};
  for_each_part(result_only, {1, problem.m, problem.n}, [](const Problem& one) {
    // Adding -0 keeps the sign of a zero, and a cleared C holds +0.
    const float nothing = one.beta == 0 ? 0.0F : -0.0F;
    update_c(one, [&](std::int64_t /*row*/, std::int64_t /*col*/) { return nothing; });
  });
}

}  // namespace fastgemm
