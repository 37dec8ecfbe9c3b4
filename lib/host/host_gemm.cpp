#include "host/host_gemm.h"

#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <new>

#include "core/call.h"
#include "core/integer.h"
#include "core/transform.h"
#include "core/unaligned.h"
#include "routines/cover.h"
#include "routines/lowering.h"

namespace fastgemm {
namespace {

// Large enough that widening costs little beside multiplying; 20 MiB of FP32 buffers in all.
constexpr std::int64_t kBlockSide = 1536;
constexpr std::int64_t kBlockDepth = 896;
constexpr std::int64_t kSpareSide = 32;  // of blocks on the stack, when the heap is full

// Passes `sum_at(row, col)` through the transform and the fusion into each element of a single C.
template <class T, class SumAt>
void store_sums(const Problem& problem, TransformOf<SumOf<T>> transform, SumAt sum_at) {
  const Output c = problem.c;
  const Fusion fusion = problem.fusion;
  const Output addend = fusion.addend.data != nullptr ? fusion.addend : c;
  for (std::int64_t row = 0; row < problem.m; ++row) {
    for (std::int64_t col = 0; col < problem.n; ++col) {
      const auto in = [&](const auto& matrix) {
        return widen(load_element<T>(matrix.data, matrix.offset(0, row, col)));
      };
      const SumOf<T> sum = sum_at(row, col);
      SumOf<T> value = transform.reads_c() ? transform(sum, in(addend)) : transform(sum);
      if constexpr (std::is_same_v<SumOf<T>, float>) {
        if (fusion.bias.data != nullptr) value += in(fusion.bias);
        with_activation(fusion.activation, [&](auto activate) { value = activate(value); });
      }
      store_element(c.data, c.offset(0, row, col), narrow<T>(value));
    }
  }
}

// A dense copy of one matrix of an operand, in the type of its sums, and no longer conjugate.
Operand widen_panel(const Operand& operand, std::int64_t rows, std::int64_t k, void* buffer) {
  const Footprint footprint = footprint_of(operand.major, rows, k);
  with_type(operand.type, [&, from = operand]<class T>(T /*type*/) {
    for (std::int64_t line = 0; line < footprint.lines; ++line) {
      SumOf<T>* const to = static_cast<SumOf<T>*>(buffer) + line * footprint.length;
      for (std::int64_t i = 0; i < footprint.length; ++i)
        to[i] = conjugate_if(from.conjugate, widen(load_element<T>(from.data, line * from.ld + i)));
    }
  });
  return {buffer, footprint.length, 0, operand.major, sum_of(operand.type)};
}

// For what the host's BLAS cannot take as it is. Sums stay wide until the one rounding into C.
// Kept out of line, so that plain calls do not pay for its stack frame.
template <class Sum>
[[gnu::noinline]] void multiply_through_copies(const Problem& problem, const HostBlas& blas) {
  std::int64_t most_m = std::min(problem.m, kBlockSide);
  std::int64_t most_n = std::min(problem.n, kBlockSide);
  std::int64_t most_k = std::min(problem.k, kBlockDepth);
  const auto count = static_cast<std::size_t>((most_m + most_n) * most_k + most_m * most_n);
  const std::unique_ptr<Sum[]> allocated(new (std::nothrow) Sum[count]);
  std::array<Sum, 3 * kSpareSide * kSpareSide> spare;
  if (!allocated) most_m = most_n = most_k = kSpareSide;
  Sum* const a = allocated ? allocated.get() : spare.data();
  Sum* const b = a + most_m * most_k;
  Sum* const sums = b + most_n * most_k;

  for_each_part(problem, {1, most_m, most_n}, [&](const Problem& block) {
    const Output aside{sums, block.n, 0, sum_of(block.c.type)};
    for (std::int64_t l = 0; l < block.k; l += most_k) {
      const Problem chunk = block.chunk(l, most_k);
      blas.gemm({.m = block.m,
                 .n = block.n,
                 .k = chunk.k,
                 .beta = l == 0 ? 0 : 1,
                 .a = widen_panel(chunk.a, block.m, chunk.k, a),
                 .b = widen_panel(chunk.b, block.n, chunk.k, b),
                 .c = aside});
    }
    store_on_host(block, aside);
  });
}

// Whether any BLAS can take the problem as it is.
bool suits_blas(const Problem& problem) {
  const bool conjugates_as_is = (problem.a.conjugate && problem.a.major == Major::k) ||
                                (problem.b.conjugate && problem.b.major == Major::mn);
  return std::max({problem.m, problem.n, problem.k, problem.a.ld, problem.b.ld, problem.c.ld}) <=
             kMaxSize &&
         !conjugates_as_is && !has_distant_lines(problem) && is_aligned(problem.a) &&
         is_aligned(problem.b) && is_aligned(problem.c);
}

bool multiply_in_place(const Problem& problem, const HostBlas& blas) {
  if (!suits_blas(problem)) return false;
  if (problem.a.type != sum_of(problem.a.type)) return blas.gemm_16_bit(problem);
  if (problem.batch == 1) {
    blas.gemm(problem);
  } else if (!blas.sgemm_batch(problem)) {
    for_each_part(problem, {1, problem.m, problem.n}, [&](const Problem& one) { blas.gemm(one); });
  }
  return true;
}

void multiply(const Problem& problem, const HostBlas& blas) {
  if (multiply_in_place(problem, blas)) return;
  with_type(problem.a.type,
            [&]<class T>(T /*type*/) { multiply_through_copies<SumOf<T>>(problem, blas); });
}

// For a square operand of one element.
template <class T>
void apply_element(const Problem& problem) {
  using Wide = std::complex<long double>;
  const auto value_of = [](const Operand& operand, std::int64_t row) {
    const Scalar value =
        conjugate_if(operand.conjugate, load_element<T>(operand.data, operand.offset(0, row, 0)));
    return Wide(value.re, value.im);
  };
  const Structure& structure = problem.structure;
  Wide factor = structure.has_unit_diagonal ? 1 : value_of(problem.square(), 0);
  if (structure.is_hermitian) factor.imag(0);
  const bool divides = structure.operation == Operation::solve;
  store_sums<T>(problem, {problem.alpha, problem.beta}, [&](std::int64_t row, std::int64_t col) {
    const Wide value = value_of(problem.dense(), structure.is_b ? row : col);
    if constexpr (kIsComplex<T>) {
      const Wide result = divides ? value / factor : value * factor;
      return Scalar(static_cast<double>(result.real()), static_cast<double>(result.imag())).as<T>();
    } else {
      const auto x = static_cast<T>(value.real());
      return divides ? x / static_cast<T>(factor.real()) : x * static_cast<T>(factor.real());
    }
  });
}

// A routine that the host's BLAS lacks, or cannot take as it is, is cut until it can.
void run_with_square(const Problem& problem, const HostBlas& blas) {
  if (suits_blas(problem) && blas.other_routine(problem)) return;
  if (problem.k == 1) {
    return with_type(problem.c.type,
                     [&]<class T>(T /*type*/) { apply_element<SumOf<T>>(problem); });
  }
  lower(problem, ceil_div(problem.k, 2),
        [&](const Problem& step) { multiply_on_host(step, blas); });
}

void clear_imaginary_diagonal(const Problem& problem, const Extent& first, const Extent& size) {
  const auto bytes = static_cast<std::size_t>(size_of(part_of(problem.c.type)));
  const std::int64_t end = std::min(first.m + size.m, first.n + size.n);
  for (std::int64_t i = std::max(first.m, first.n); i < end; ++i)
    std::memset(static_cast<std::byte*>(problem.part({0, i, i}, {1, 1, 1}).c.data) + bytes, 0,
                bytes);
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

void multiply_on_host(const Problem& problem, const Extent& first, const Extent& size,
                      const HostBlas& blas) {
  const Structure& structure = problem.structure;
  if (structure.operation == Operation::real_diagonal)
    return clear_imaginary_diagonal(problem, first, size);
  if (structure.has_square())
    return lower_part(problem, first, size,
                      [&](const Problem& step) { multiply_on_host(step, blas); });
  if (structure.any())
    return lower(problem, 0,
                 [&](const Problem& step) { multiply_on_host(step, first, size, blas); });
  cover(
      problem, first, size,
      [&](const Problem& part) {
        part.reads_inputs() ? multiply(part, blas) : scale_on_host(part);
      },
      [&](Problem square) {
        square.triangle = problem.triangle;
        return square.reads_inputs() && suits_blas(square) && blas.other_routine(square);
      });
}

void multiply_on_host(const Problem& problem, const HostBlas& blas) {
  if (problem.structure.has_square()) return run_with_square(problem, blas);
  if (problem.structure.any() && problem.reads_inputs() && suits_blas(problem) &&
      blas.other_routine(problem)) {
    return;
  }
  multiply_on_host(problem, {}, problem.size(), blas);
}

void raise_flags_of_element(const Problem& problem, const Extent& at) {
  const Problem one = problem.part(at, {1, 1, 1});
  with_type(problem.a.type, [&]<class T>(T /*type*/) {
    const auto value = [](const Operand& operand, std::int64_t l) {
      return conjugate_if(operand.conjugate,
                          widen(load_element<T>(operand.data, operand.offset(0, 0, l))));
    };
    SumOf<T> sum{};
    for (std::int64_t l = 0; l < one.k; ++l)
      sum = multiply_add(value(one.a, l), value(one.b, l), sum);
    // Volatile, since only the flags are wanted.
    [[maybe_unused]] const volatile bool is_zero =
        TransformOf<SumOf<T>>(one.alpha, 0)(sum) == SumOf<T>{};
  });
}

void store_on_host(const Problem& problem, const Output& sums) {
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for (std::int64_t batch = 0; batch < problem.batch; ++batch) {
      store_sums<T>(problem.part({batch, 0, 0}, {1, problem.m, problem.n}),
                    {problem.alpha, problem.beta}, [&](std::int64_t row, std::int64_t col) {
                      return static_cast<const SumOf<T>*>(sums.data)[sums.offset(batch, row, col)];
                    });
    }
  });
}

void scale_on_host(const Problem& problem) {
  Problem result_only = problem;
  result_only.a = result_only.b = {};
  // Adding -0 keeps the sign of a zero, and a cleared C holds +0.
  const Scalar nothing = problem.beta == 0 ? Scalar(0) : Scalar(-0.0, -0.0);
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for_each_part(result_only, {1, problem.m, problem.n}, [&](const Problem& one) {
      store_sums<T>(one, {1, one.beta}, [&](std::int64_t /*row*/, std::int64_t /*col*/) {
        return nothing.as<SumOf<T>>();
      });
    });
  });
}

}  // namespace fastgemm
