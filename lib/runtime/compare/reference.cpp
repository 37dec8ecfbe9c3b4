#include "runtime/compare/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error_bound.h"
#include "host/host_gemm.h"

namespace fastgemm {
namespace {

// Calls `body(offset in the job's C, offset in a dense copy)` for each element that the job sets.
template <class Body>
void for_each_result(const Job& job, Body body) {
  const Problem& problem = job.problem;
  for (std::int64_t batch = 0; batch < problem.batch; ++batch) {
    for (std::int64_t row = 0; row < problem.m; ++row) {
      const std::int64_t begin = job.triangle == Triangle::upper ? row : 0;
      const std::int64_t end = job.triangle == Triangle::lower ? row + 1 : problem.n;
      for (std::int64_t col = begin; col < end; ++col) {
        body(problem.c.offset(batch, row, col), (batch * problem.m + row) * problem.n + col);
      }
    }
  }
}

std::size_t count_results(const Problem& problem) {
  return static_cast<std::size_t>(problem.batch * problem.m * problem.n);
}

double share_of_bound(const Problem& problem, double ours, double theirs, double magnitude) {
  if (ours == theirs || (!std::isfinite(ours) && !std::isfinite(theirs))) return 0;
  if (std::isinf(magnitude)) return 0;  // nothing is promised once |A||B| overflows
  if (problem.c.type == Element::f16) {
    // Of two close sums, one may round to the largest half and the other beyond it.
    constexpr double kFirstBeyondHalf = 65536;
    ours = std::clamp(ours, -kFirstBeyondHalf, kFirstBeyondHalf);
    theirs = std::clamp(theirs, -kFirstBeyondHalf, kFirstBeyondHalf);
  }
  const ErrorBound bound =
      error_bound(problem.input, problem.c.type, problem.math, problem.k, problem.alpha);
  const double share = std::abs(ours - theirs) / (2 * bound.at(magnitude, theirs));
  return std::isnan(share) ? std::numeric_limits<double>::infinity() : share;
}

}  // namespace

Reference::Reference(const Job& job, const HostBlas& blas)
    : job_(job),
      blas_(blas),
      copy_(job),
      results_(count_results(job.problem) * static_cast<std::size_t>(size_of(job.problem.c.type))) {
  const Problem& problem = job.problem;
  copy_.problem.c = {results_.data(), problem.n, problem.m * problem.n, problem.c.type};
  if (problem.beta == 0) return;
  magnitudes_.resize(count_results(problem));
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for_each_result(job, [&](std::int64_t at, std::int64_t dense) {
      const T old = static_cast<const T*>(problem.c.data)[at];
      static_cast<T*>(copy_.problem.c.data)[dense] = old;
      magnitudes_[static_cast<std::size_t>(dense)] = std::abs(problem.beta * widen(old));
    });
  });
}

void Reference::compute() {
  if (copy_.problem.reads_inputs()) {
    multiply_on_host(copy_, blas_);
  } else if (copy_.problem.changes_c()) {
    cover(copy_, scale_on_host);
  }
}

void Reference::add_product_magnitudes() {
  constexpr std::int64_t kSide = 2048;
  Problem whole = job_.problem;
  magnitudes_.resize(count_results(whole));
  if (!whole.reads_inputs()) return;
  whole.c = {magnitudes_.data(), whole.n, whole.m * whole.n, Element::f32};
  std::vector<float> a;
  std::vector<float> b;
  for_each_part(whole, {1, kSide, kSide}, [&](const Problem& block) {
    for (std::int64_t l = 0; l < block.k; l += kSide) {
      const std::int64_t depth = std::min(kSide, block.k - l);
      const auto absolute = [&](const Operand& operand, std::int64_t rows, std::vector<float>& to) {
        to.resize(static_cast<std::size_t>(rows * depth));
        const Operand panel = widen_panel(operand, block.input, rows, l, depth, to.data());
        for (float& value : to) value = std::abs(value);
        return panel;
      };
      const Problem sizes{.m = block.m,
                          .n = block.n,
                          .k = depth,
                          .alpha = std::abs(block.alpha),
                          .beta = 1,
                          .a = absolute(block.a, block.m, a),
                          .b = absolute(block.b, block.n, b),
                          .c = block.c};
      multiply_on_host(Job{sizes}, blas_);
    }
  });
}

double Reference::worst_difference() {
  const Problem& problem = job_.problem;
  if (!problem.changes_c()) return 0;
  return with_type(problem.c.type, [&]<class T>(T /*type*/) {
    const auto* const ours = static_cast<const T*>(problem.c.data);
    const auto* const theirs = static_cast<const T*>(copy_.problem.c.data);
    // The magnitudes cost another product, which equal answers can do without.
    bool equal = true;
    for_each_result(job_, [&](std::int64_t at, std::int64_t dense) {
      equal = equal && widen(ours[at]) == widen(theirs[dense]);
    });
    double worst = 0;
    if (equal) return worst;
    add_product_magnitudes();
    for_each_result(job_, [&](std::int64_t at, std::int64_t dense) {
      worst = std::max(worst, share_of_bound(problem, widen(ours[at]), widen(theirs[dense]),
                                             magnitudes_[static_cast<std::size_t>(dense)]));
    });
    return worst;
  });
}

}  // namespace fastgemm
