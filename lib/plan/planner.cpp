#include "plan/planner.h"

#include <cmath>
#include <set>

#include "core/error.h"
#include "plan/cublas_model.h"
#include "plan/scheme.h"

namespace fastgemm {
namespace {

bool wraps_what_needs_whole_product(const Plan& plan) {
  return std::any_of(plan.schemes.begin() + 1, plan.schemes.end(), [](const SchemeChoice& inner) {
    return inner.scheme != nullptr && inner.scheme->needs_whole_product();
  });
}

std::optional<Plan> best_plan(const Problem& problem, const GpuProfile& gpu,
                              const PlanRequest& request) {
  const double longest = request.must_beat_cublas ? longest_to_beat_cublas(problem, gpu) : INFINITY;
  double best_score = INFINITY;
  std::optional<Plan> best;
  const auto could_win = [&](double microseconds, double handicap) {
    return microseconds <= longest && handicap * microseconds < best_score;
  };
  const auto weigh = [&](Plan& plan) {
    const Scheme& scheme = plan.scheme();
    if (wraps_what_needs_whole_product(plan) ||
        !scheme.fit(problem, plan, request.workspace_limit_for(problem)))
      return;
    const Estimate estimate = scheme.estimate(problem, plan, gpu);
    plan.microseconds = estimate.microseconds;
    plan.tuning = estimate.tuning;
    if (!could_win(plan.microseconds, plan.handicap) ||
        (request.must_beat_cublas &&
         scheme.worst_microseconds(problem, plan, gpu) > longest_on_hard_data(problem, gpu)))
      return;
    best = plan;
    best_score = plan.handicap * plan.microseconds;
  };
  const SharedCosts& shared = gpu.costs.shared;
  if (longest >= shared.call_microseconds + shared.launch_microseconds)
    propose_all(problem, gpu, request, {weigh, could_win});
  return best;
}

}  // namespace

std::optional<Plan> make_plan(const Problem& problem, const GpuProfile& gpu,
                              const PlanRequest& request) {
  std::optional<Plan> plan = best_plan(problem, gpu, request);
  if (!plan && (request.slices != 0 || request.filter.restricts())) {
    PlanRequest looser = request;
    looser.slices = 0;
    if (request.slices != 0) plan = best_plan(problem, gpu, looser);
    looser = request;
    looser.filter = {};
    if (!plan && request.filter.restricts()) return make_plan(problem, gpu, looser);
  }
  return plan;
}

Plan require_plan(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request) {
  if (const std::optional<Plan> plan = make_plan(problem, gpu, request)) return *plan;
  throw Error(FASTGEMM_NOT_SUPPORTED, "no kernel runs this product on " + gpu.info.name + " (sm_" +
                                          std::to_string(gpu.info.sm) + ")");
}

Plan cut_to_fit(Plan plan, const Problem& problem, const GpuProfile& gpu, std::size_t bytes) {
  if (plan.workspace_bytes <= bytes) return plan;
  plan.scheme().fit(problem, plan, bytes);
  plan.tuning = plan.scheme().estimate(problem, plan, gpu).tuning;
  return plan;
}

std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const GpuProfile& gpu) {
  std::set<std::int64_t> counts;
  const auto note = [&](Plan& plan) { counts.insert(plan.slices.count); };
  const auto always = [](double /*microseconds*/, double /*handicap*/) { return true; };
  propose_all(problem, gpu, {.filter = KernelFilter::only(spec)}, {note, always});
  return {counts.begin(), counts.end()};
}

}  // namespace fastgemm
