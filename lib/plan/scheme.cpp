#include "plan/scheme.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/integer.h"

namespace fastgemm {
namespace {

constexpr std::int64_t kPartGrain = 128;
constexpr std::size_t kNeverFits = std::numeric_limits<std::size_t>::max();

Plan with_parts(Plan plan, const Extent& size, const Problem& problem) {
  plan.part_size = size;
  plan.workspace_bytes = plan.scheme().workspace_bytes(problem, plan).value_or(kNeverFits);
  return plan;
}

// Halves the batch, or else the side that frees more workspace. Returns false if neither can be.
bool halve_parts(Plan& plan, const Problem& problem) {
  const auto [batch, m, n] = plan.part_size;
  if (batch > 1) {
    plan = with_parts(plan, {ceil_div(batch, 2), m, n}, problem);
    return true;
  }
  const bool has_pointers =
      problem.a.has_pointers || problem.b.has_pointers || problem.c.has_pointers;
  if (has_pointers || std::max(m, n) <= kPartGrain) return false;
  const auto half = [](std::int64_t side) { return round_up(ceil_div(side, 2), kPartGrain); };
  if (plan.has_square_parts) {
    // Every part splits its operands anew, so large ones are cut less: into 2, 3, 4, 6... rows.
    constexpr std::int64_t kLargeSide = 2048;
    const std::int64_t rows = ceil_div(problem.m, m);
    const std::int64_t side = m > kLargeSide && rows > 1
                                  ? round_up(ceil_div(problem.m, rows + rows / 2), kPartGrain)
                                  : half(m);
    plan = with_parts(plan, {1, side, side}, problem);
    return true;
  }
  const Plan fewer_rows = with_parts(plan, {1, std::min(half(m), m), n}, problem);
  const Plan fewer_cols = with_parts(plan, {1, m, std::min(half(n), n)}, problem);
  const auto rank = [](const Plan& halved, std::int64_t side) {
    return std::tuple(side <= kPartGrain, halved.workspace_bytes, -side);
  };
  plan = rank(fewer_rows, m) <= rank(fewer_cols, n) ? fewer_rows : fewer_cols;
  return true;
}

}  // namespace

bool Scheme::fit(const Problem& problem, Plan& plan, std::size_t bytes) const {
  plan.workspace_bytes = workspace_bytes(problem, plan).value_or(kNeverFits);
  while (plan.workspace_bytes > bytes || plan.workspace_bytes == kNeverFits) {
    if (!halve_parts(plan, problem)) return false;
  }
  return true;
}

double count_parts(const Problem& problem, const Plan& plan) {
  const Extent& size = plan.part_size;
  const auto down = static_cast<double>(ceil_div(problem.m, size.m));
  const double across = problem.triangle != Triangle::none
                            ? (down + 1) / 2
                            : static_cast<double>(ceil_div(problem.n, size.n));
  return down * across * static_cast<double>(ceil_div(problem.batch, size.batch));
}

}  // namespace fastgemm
