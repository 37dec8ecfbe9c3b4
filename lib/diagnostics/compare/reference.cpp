#include "diagnostics/compare/reference.h"

#include <algorithm>
#include <cmath>

#include "core/unaligned.h"
#include "diagnostics/compare/dense_product.h"
#include "host/host_gemm.h"
#include "routines/lowering.h"

namespace fastgemm {
namespace {

// Calls `body(offset in the problem's C, offset in a dense copy)` for each element that the problem
// sets.
template <class Body>
void for_each_result(const Problem& problem, Body body) {
  for (std::int64_t batch = 0; batch < problem.batch; ++batch) {
    for (std::int64_t row = 0; row < problem.m; ++row) {
      const std::int64_t begin = problem.triangle == Triangle::upper ? row : 0;
      const std::int64_t end = problem.triangle == Triangle::lower ? row + 1 : problem.n;
      for (std::int64_t col = begin; col < end; ++col) {
        body(problem.c.offset(batch, row, col), (batch * problem.m + row) * problem.n + col);
      }
    }
  }
}

std::size_t count_results(const Problem& problem) {
  return static_cast<std::size_t>(problem.batch * problem.m * problem.n);
}

template <class T>
Scalar value_at(const void* data, std::int64_t index) {
  return widen(load_element<T>(data, index));
}

// A dense copy of one matrix of an operand, with what each element counts for in |A||B|.
template <class Real>
Operand magnitudes_of(const Operand& operand, std::int64_t rows, std::int64_t k,
                      std::vector<Real>& to) {
  const Footprint footprint = footprint_of(operand.major, rows, k);
  to.resize(static_cast<std::size_t>(rows * k));
  with_type(operand.type, [&]<class T>(T /*type*/) {
    Real* next = to.data();
    for (std::int64_t line = 0; line < footprint.lines; ++line) {
      for (std::int64_t i = 0; i < footprint.length; ++i)
        *next++ = static_cast<Real>(
            magnitude_of(operand.type, value_at<T>(operand.data, line * operand.ld + i).size()));
    }
  });
  return {to.data(), footprint.length, 0, operand.major, part_of(sum_of(operand.type))};
}

}  // namespace

Reference::Reference(const Problem& problem, const HostBlas& blas)
    : problem_(problem),
      blas_(blas),
      copy_(problem),
      results_(count_results(problem) * static_cast<std::size_t>(size_of(problem.c.type))) {
  copy_.c = {results_.data(), problem.n, problem.m * problem.n, problem.c.type};
  if (problem.structure.is_triangular()) {
    copy_.dense() = right_sides_in_c(copy_);
    const Operand& from = problem.dense();
    with_type(problem.c.type, [&]<class T>(T /*type*/) {
      for_each_result(problem, [&](std::int64_t /*at*/, std::int64_t dense) {
        static_cast<T*>(copy_.c.data)[dense] =
            load_element<T>(from.data, dense / problem.n * from.ld + dense % problem.n);
      });
    });
    right_sides_ = results_;
  }
  if (problem.beta == 0) return;
  old_sizes_.resize(count_results(problem));
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for_each_result(problem, [&](std::int64_t at, std::int64_t dense) {
      T old = load_element<T>(problem.c.data, at);
      if constexpr (kIsComplex<T>) {
        const bool has_real_diagonal =
            problem.structure.is_hermitian && !problem.structure.has_square();
        if (has_real_diagonal && dense % (problem.n + 1) == 0) old.im = 0;
      }
      static_cast<T*>(copy_.c.data)[dense] = old;
      old_sizes_[static_cast<std::size_t>(dense)] = problem.beta.size() * Scalar(widen(old)).size();
    });
  });
}

void Reference::compute() {
  if (copy_.changes_c()) multiply_on_host(copy_, blas_);
}

// Calls `body(now in C, in this answer, the element's offset in a dense copy)` for each real
// number.
template <class Body>
void Reference::for_each_pair(Body body) const {
  with_type(problem_.c.type, [&]<class T>(T /*type*/) {
    for_each_result(problem_, [&](std::int64_t at, std::int64_t dense) {
      const Scalar ours = value_at<T>(problem_.c.data, at);
      const Scalar theirs = value_at<T>(copy_.c.data, dense);
      body(ours.re, theirs.re, static_cast<std::size_t>(dense));
      if (kIsComplex<T>) body(ours.im, theirs.im, static_cast<std::size_t>(dense));
    });
  });
}

// In the precision of the problem's own sums, so that they overflow where those may.
template <class Real>
Reference::Sizes Reference::measure_magnitudes(const Problem& product) const {
  constexpr std::int64_t kSide = 2048;
  std::vector<Real> sums(old_sizes_.begin(), old_sizes_.end());
  sums.resize(count_results(problem_));
  Problem whole = product;
  whole.c = {sums.data(), whole.n, whole.m * whole.n, part_of(sum_of(whole.c.type))};
  std::vector<Real> a;
  std::vector<Real> b;
  for_each_part(whole, {1, kSide, kSide}, [&](const Problem& block) {
    for (std::int64_t l = 0; l < block.k && block.reads_inputs(); l += kSide) {
      Problem part = block.chunk(l, kSide);
      part.alpha = block.alpha.size();
      part.beta = 1;
      part.a = magnitudes_of(part.a, part.m, part.k, a);
      part.b = magnitudes_of(part.b, part.n, part.k, b);
      multiply_on_host(part, blas_);
    }
  });
  // An Inf times a zero that only fills a triangle out.
  if (problem_.structure.is_triangular())
    std::ranges::replace_if(
        sums, [](Real sum) { return std::isnan(sum); }, static_cast<Real>(HUGE_VAL));
  return {sums.begin(), sums.end()};
}

// A sum may climb steadily and then come back, or start from a large beta C that it cancels. The
// result shows nothing of that, but the sums over chunks of k do.
Reference::Sizes Reference::measure_drifts(const Problem& product, const NormTolerance& tolerance,
                                           const Sizes& magnitudes) const {
  const std::int64_t k = product.reads_inputs() ? product.k : 0;
  const std::int64_t chunks = NormTolerance::chunks_of(k);
  Sizes drifts = old_sizes_;
  drifts.resize(magnitudes.size());
  with_type(problem_.c.type, [&]<class T>(T /*type*/) {
    std::vector<SumOf<T>> sums(drifts.size());
    for (std::int64_t i = 0; i < chunks; ++i) {
      Problem chunk = product.chunk(k * i / chunks, k * (i + 1) / chunks - k * i / chunks);
      chunk.beta = 0;
      chunk.c = {sums.data(), chunk.n, chunk.m * chunk.n, sum_of(chunk.c.type)};
      multiply_on_host(chunk, blas_);
      for (std::size_t at = 0; at < sums.size(); ++at) drifts[at] += Scalar(sums[at]).size();
    }
  });
  for (std::size_t i = 0; i < drifts.size(); ++i)
    drifts[i] = tolerance.drift(magnitudes[i], drifts[i], chunks);
  return drifts;
}

Difference Reference::judge(const DifferenceJudge& by, const Sizes& magnitudes,
                            const Sizes& drifts) const {
  DifferenceSums sums;
  for_each_pair([&](double ours, double theirs, std::size_t i) {
    by.add(sums, ours, theirs, magnitudes[i], drifts.empty() ? 0 : drifts[i]);
  });
  return {sums.worst, sums.in_norm.share()};
}

Difference Reference::difference() const {
  if (!problem_.changes_c()) return {};
  // The magnitudes cost another product, which equal answers can do without.
  bool equal = true;
  for_each_pair(
      [&](double ours, double theirs, std::size_t /*i*/) { equal = equal && ours == theirs; });
  if (equal) return {};
  if (problem_.structure.operation == Operation::solve) return judge_residual();
  Problem as_given = problem_;
  if (!right_sides_.empty()) {
    as_given.dense() = copy_.dense();
    as_given.dense().data = right_sides_.data();
  }
  const DenseProduct dense(as_given);
  const Problem& product = dense.problem();
  const Sizes magnitudes = part_of(product.c.type) == Element::f64
                               ? measure_magnitudes<double>(product)
                               : measure_magnitudes<float>(product);
  const DifferenceJudge by(product);
  const Difference difference = judge(by, magnitudes, {});
  // The drifts cost one more, and can only widen the tolerance.
  return difference.of_tolerance <= 1
             ? difference
             : judge(by, magnitudes, measure_drifts(product, by.tolerance(), magnitudes));
}

// The scaled right-hand sides are judged as an answer to the triangle times the solution.
Difference Reference::judge_residual() const {
  bool ours_are_finite = true;
  bool theirs_are_finite = true;
  for_each_pair([&](double ours, double theirs, std::size_t /*i*/) {
    ours_are_finite = ours_are_finite && std::isfinite(ours);
    theirs_are_finite = theirs_are_finite && std::isfinite(theirs);
  });
  if (theirs_are_finite && !ours_are_finite) return {HUGE_VAL, 0};
  std::vector<std::byte> scaled = right_sides_;
  Problem product = problem_;
  product.c = copy_.c;
  product.c.data = scaled.data();
  scale_on_host({.m = product.m, .n = product.n, .beta = product.alpha, .c = product.c});
  product.alpha = 1;
  product.structure.operation = Operation::triangular;
  Reference of_product(product, blas_);
  of_product.compute();
  return of_product.difference();
}

}  // namespace fastgemm
