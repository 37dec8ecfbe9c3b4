#include "plan/planner.h"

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
  std::vector<Plan> proposed;
  propose_all(problem, gpu, request, proposed);
  std::optional<Plan> best;
  for (Plan& plan : proposed) {
    if (wraps_what_needs_whole_product(plan)) continue;
    if (!plan.scheme().fit(problem, plan, request.workspace_limit_for(problem))) continue;
    const Estimate estimate = plan.scheme().estimate(problem, plan, gpu);
    plan.microseconds = estimate.microseconds;
    plan.tuning = estimate.tuning;
    if (best && best->handicap * best->microseconds <= plan.handicap * plan.microseconds) continue;
    if (!request.must_beat_cublas || !plan.scheme().could_lose_to_cublas(problem, plan, gpu))
      best = plan;
  }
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
  if (plan && request.must_beat_cublas && !clearly_beats_cublas(plan->microseconds, problem, gpu))
    return std::nullopt;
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
  std::vector<Plan> plans;
  propose_all(problem, gpu, {.filter = KernelFilter::only(spec)}, plans);
  std::set<std::int64_t> counts;
  for (const Plan& plan : plans) counts.insert(plan.all_slices());
  return {counts.begin(), counts.end()};
}

}  // namespace fastgemm
