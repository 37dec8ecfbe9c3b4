#include "host/host_gemm.h"

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "core/call.h"
#include "core/transform.h"
#include "core/triangle.h"
#include "host/unaligned.h"

namespace fastgemm {
namespace {

// Large enough that widening costs little beside multiplying; 20 MiB of buffers in all.
constexpr std::int64_t kBlockSide = 1536;
constexpr std::int64_t kBlockDepth = 896;
constexpr std::int64_t kSpareSide = 32;  // of blocks on the stack, when the heap is full

// Passes `sum_at(row, col)` through the transform and the fusion into each element of a single C.
template <class SumAt>
void store_sums(const Problem& problem, Transform transform, SumAt sum_at) {
  const Output c = problem.c;
  const Fusion fusion = problem.fusion;
  const Output addend = fusion.addend.data != nullptr ? fusion.addend : c;
  with_type(c.type, [&]<class T>(T /*type*/) {
    for (std::int64_t row = 0; row < problem.m; ++row) {
      for (std::int64_t col = 0; col < problem.n; ++col) {
        const auto in = [&](const auto& matrix) {
          return widen(load_element<T>(matrix.data, matrix.offset(0, row, col)));
        };
        const float sum = sum_at(row, col);
        float value = transform.reads_c() ? transform(sum, in(addend)) : transform(sum);
        if (fusion.bias.data != nullptr) value += in(fusion.bias);
        with_activation(fusion.activation, [&](auto activate) { value = activate(value); });
        store_element(c.data, c.offset(0, row, col), narrow<T>(value));
      }
    }
  });
}

// For what the host's sgemm cannot take as it is. Sums stay in FP32 until the one rounding into C.
// Kept out of line, so that plain calls do not pay for its stack frame.
[[gnu::noinline]] void multiply_through_copies(const Problem& problem, const HostBlas& blas) {
  std::int64_t most_m = std::min(problem.m, kBlockSide);
  std::int64_t most_n = std::min(problem.n, kBlockSide);
  std::int64_t most_k = std::min(problem.k, kBlockDepth);
  const auto count = static_cast<std::size_t>((most_m + most_n) * most_k + most_m * most_n);
  const std::unique_ptr<float[]> allocated(new (std::nothrow) float[count]);
  std::array<float, 3 * kSpareSide * kSpareSide> spare;
  if (!allocated) most_m = most_n = most_k = kSpareSide;
  float* const a = allocated ? allocated.get() : spare.data();
  float* const b = a + most_m * most_k;
  float* const sums = b + most_n * most_k;

  for_each_part(problem, {1, most_m, most_n}, [&](const Problem& block) {
    for (std::int64_t l = 0; l < block.k; l += most_k) {
      const std::int64_t depth = std::min(most_k, block.k - l);
      blas.sgemm({.m = block.m,
                  .n = block.n,
                  .k = depth,
                  .beta = l == 0 ? 0.0F : 1.0F,
                  .a = widen_panel(block.a, block.m, l, depth, a),
                  .b = widen_panel(block.b, block.n, l, depth, b),
                  .c = {sums, block.n}});
    }
    store_sums(block, {block.alpha, block.beta},
               [&](std::int64_t row, std::int64_t col) { return sums[row * block.n + col]; });
  });
}

// Whether any BLAS can take the problem as it is.
bool suits_blas(const Problem& problem) {
  return std::max({problem.m, problem.n, problem.k, problem.a.ld, problem.b.ld, problem.c.ld}) <=
             kMaxSize &&
         !has_distant_lines(problem) && is_aligned(problem.a) && is_aligned(problem.b) &&
         is_aligned(problem.c);
}

void multiply(const Problem& problem, const HostBlas& blas) {
  if (!suits_blas(problem)) return multiply_through_copies(problem, blas);
  if (problem.a.type != Element::f32) {
    if (!blas.gemm_16_bit(problem)) multiply_through_copies(problem, blas);
  } else if (problem.batch == 1) {
    blas.sgemm(problem);
  } else if (!blas.sgemm_batch(problem)) {
    for_each_part(problem, {1, problem.m, problem.n}, [&](const Problem& one) { blas.sgemm(one); });
  }
}

}  // namespace

bool has_distant_lines(const Problem& problem) {
  const auto are_distant = [](std::int64_t lines, std::int64_t ld) {
    constexpr std::int64_t kNeighbours = 16;
    return lines > 1 && std::min(lines, kNeighbours) * ld > kMaxSize;
  };
  return are_distant(footprint_of(problem.a.major, problem.m, problem.k).lines, problem.a.ld) ||
         are_distant(footprint_of(problem.b.major, problem.n, problem.k).lines, problem.b.ld) ||
         are_distant(problem.m, problem.c.ld);
}

Operand widen_panel(const Operand& operand, std::int64_t rows, std::int64_t first_l,
                    std::int64_t depth, float* buffer) {
  const Footprint footprint = footprint_of(operand.major, rows, depth);
  with_type(operand.type, [&]<class T>(T /*type*/) {
    const void* const data = operand.data;
    for (std::int64_t line = 0; line < footprint.lines; ++line) {
      const std::int64_t from = operand.offset(0, 0, first_l) + line * operand.ld;
      float* const to = buffer + line * footprint.length;
      for (std::int64_t i = 0; i < footprint.length; ++i)
        to[i] = widen(load_element<T>(data, from + i));
    }
  });
  return {buffer, footprint.length, 0, operand.major};
}

void multiply_on_host(const Problem& problem, const Extent& first, const Extent& size,
                      const HostBlas& blas) {
  cover(
      problem, first, size, [&](const Problem& part) { multiply(part, blas); },
      [&](const Problem& square) {
        return suits_blas(square) && blas.ssyrk(square, problem.triangle);
      });
}

void multiply_on_host(const Problem& problem, const HostBlas& blas) {
  if (problem.triangle == Triangle::none) return multiply(problem, blas);
  multiply_on_host(problem, {}, problem.size(), blas);
}

void store_on_host(const Problem& problem, const Output& sums) {
  for (std::int64_t batch = 0; batch < problem.batch; ++batch) {
    store_sums(problem.part({batch, 0, 0}, {1, problem.m, problem.n}),
               {problem.alpha, problem.beta}, [&](std::int64_t row, std::int64_t col) {
                 return static_cast<const float*>(sums.data)[sums.offset(batch, row, col)];
               });
  }
}

void scale_on_host(const Problem& problem) {
  Problem result_only = problem;
  result_only.a = result_only.b = {};
  for_each_part(result_only, {1, problem.m, problem.n}, [](const Problem& one) {
    // Adding -0 keeps the sign of a zero, and a cleared C holds +0.
    const float nothing = one.beta == 0 ? 0.0F : -0.0F;
    store_sums(one, {1, one.beta},
               [&](std::int64_t /*row*/, std::int64_t /*col*/) { return nothing; });
  });
}

}  // namespace fastgemm
