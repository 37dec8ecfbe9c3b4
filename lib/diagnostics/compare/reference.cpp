#include "diagnostics/compare/reference.h"

#include <algorithm>
#include <cmath>

#include "core/triangle.h"
#include "host/host_gemm.h"
#include "host/unaligned.h"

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

}  // namespace

Reference::Reference(const Problem& problem, const HostBlas& blas)
    : problem_(problem),
      blas_(blas),
      copy_(problem),
      results_(count_results(problem) * static_cast<std::size_t>(size_of(problem.c.type))) {
  copy_.c = {results_.data(), problem.n, problem.m * problem.n, problem.c.type};
  if (problem.beta == 0) return;
  old_sizes_.resize(count_results(problem));
  with_type(problem.c.type, [&]<class T>(T /*type*/) {
    for_each_result(problem, [&](std::int64_t at, std::int64_t dense) {
      const T old = load_element<T>(problem.c.data, at);
      static_cast<T*>(copy_.c.data)[dense] = old;
      old_sizes_[static_cast<std::size_t>(dense)] = std::abs(problem.beta * widen(old));
    });
  });
}

void Reference::compute() {
  if (copy_.reads_inputs()) {
    multiply_on_host(copy_, blas_);
  } else if (copy_.changes_c()) {
    cover(copy_, scale_on_host);
  }
}

// Calls `body(the element now in C, this answer's, its offset in a dense copy)`.
template <class Body>
void Reference::for_each_pair(Body body) const {
  with_type(problem_.c.type, [&]<class T>(T /*type*/) {
    const auto* const theirs = static_cast<const T*>(copy_.c.data);
    for_each_result(problem_, [&](std::int64_t at, std::int64_t dense) {
      body(widen(load_element<T>(problem_.c.data, at)), widen(theirs[dense]),
           static_cast<std::size_t>(dense));
    });
  });
}

void Reference::add_product(Inputs inputs, std::int64_t first_l, std::int64_t end_l,
                            std::vector<float>& sums) const {
  constexpr std::int64_t kSide = 2048;
  Problem whole = problem_;
  sums.resize(count_results(whole));
  if (!whole.reads_inputs()) return;
  whole.c = {sums.data(), whole.n, whole.m * whole.n, Element::f32};
  std::vector<float> a;
  std::vector<float> b;
  for_each_part(whole, {1, kSide, kSide}, [&](const Problem& block) {
    for (std::int64_t l = first_l; l < end_l; l += kSide) {
      const std::int64_t depth = std::min(kSide, end_l - l);
      const auto panel_of = [&](const Operand& operand, std::int64_t rows, std::vector<float>& to) {
        to.resize(static_cast<std::size_t>(rows * depth));
        const Operand panel = widen_panel(operand, rows, l, depth, to.data());
        if (inputs == Inputs::magnitudes) {
          for (float& value : to) value = static_cast<float>(magnitude_of(block.a.type, value));
        }
        return panel;
      };
      const Problem part{.m = block.m,
                         .n = block.n,
                         .k = depth,
                         .alpha = std::abs(block.alpha),
                         .beta = 1,
                         .a = panel_of(block.a, block.m, a),
                         .b = panel_of(block.b, block.n, b),
                         .c = block.c};
      multiply_on_host(part, blas_);
    }
  });
}

// A sum may climb steadily and then come back, or start from a large beta C that it cancels. The
// result shows nothing of that, but the sums over stretches of k do.
std::vector<float> Reference::measure_drifts(const NormGate& gate) const {
  const std::int64_t k = problem_.k;
  const std::int64_t stretches = NormGate::stretches_of(k);
  std::vector<float> drifts = old_sizes_;
  drifts.resize(magnitudes_.size());
  std::vector<float> sums;
  for (std::int64_t stretch = 0; stretch < stretches; ++stretch) {
    sums.clear();
    add_product(Inputs::values, k * stretch / stretches, k * (stretch + 1) / stretches, sums);
    for (std::size_t i = 0; i < sums.size(); ++i) drifts[i] += std::abs(sums[i]);
  }
  for (std::size_t i = 0; i < drifts.size(); ++i) {
    drifts[i] = static_cast<float>(gate.drift(magnitudes_[i], drifts[i], stretches));
  }
  return drifts;
}

Difference Reference::judge(const DifferenceJudge& by, const std::vector<float>& drifts) const {
  DifferenceSums sums;
  for_each_pair([&](double ours, double theirs, std::size_t i) {
    by.add(sums, ours, theirs, magnitudes_[i], drifts.empty() ? 0 : drifts[i]);
  });
  return {sums.worst, sums.in_norm.share()};
}

Difference Reference::difference() {
  const Problem& problem = problem_;
  if (!problem.changes_c()) return {};
  // The magnitudes cost another product, which equal answers can do without.
  bool equal = true;
  for_each_pair(
      [&](float ours, float theirs, std::size_t /*i*/) { equal = equal && ours == theirs; });
  if (equal) return {};
  magnitudes_ = old_sizes_;
  add_product(Inputs::magnitudes, 0, problem.k, magnitudes_);
  const DifferenceJudge by(problem);
  const Difference difference = judge(by, {});
  // The drifts cost one more, and can only widen the gate.
  return difference.of_gate <= 1 ? difference : judge(by, measure_drifts(by.gate()));
}

}  // namespace fastgemm
