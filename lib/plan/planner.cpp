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

std::optional<Plan> best_plan(const Problem& problem, const CardProfile& card,
                              const PlanRequest& request) {
  std::vector<Plan> proposed;
  propose_all(problem, card, request, proposed);
  std::optional<Plan> best;
  for (Plan& plan : proposed) {
    if (wraps_what_needs_whole_product(plan)) continue;
    if (!plan.scheme().fit(problem, plan, request.workspace_limit_for(problem))) continue;
    const Estimate estimate = plan.scheme().estimate(problem, plan, card);
    plan.microseconds = estimate.microseconds;
    plan.tuning = estimate.tuning;
    if (best && best->handicap * best->microseconds <= plan.handicap * plan.microseconds) continue;
    if (!request.must_beat_cublas || !plan.scheme().could_lose_to_cublas(problem, plan, card))
      best = plan;
  }
  return best;
}

}  // namespace

std::optional<Plan> make_plan(const Problem& problem, const CardProfile& card,
                              const PlanRequest& request) {
  std::optional<Plan> plan = best_plan(problem, card, request);
  if (!plan && (request.slices != 0 || request.filter.restricts())) {
    PlanRequest looser = request;
    looser.slices = 0;
    if (request.slices != 0) plan = best_plan(problem, card, looser);
    looser = request;
    looser.filter = {};
    if (!plan && request.filter.restricts()) return make_plan(problem, card, looser);
  }
  if (plan && request.must_beat_cublas && !clearly_beats_cublas(plan->microseconds, problem, card))
    return std::nullopt;
  return plan;
}

Plan require_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  if (const std::optional<Plan> plan = make_plan(problem, card, request)) return *plan;
  throw Error(FASTGEMM_NOT_SUPPORTED, "no kernel runs this product on " + card.info.name + " (sm_" +
                                          std::to_string(card.info.sm) + ")");
}

Plan cut_to_fit(Plan plan, const Problem& problem, const CardProfile& card, std::size_t bytes) {
  if (plan.workspace_bytes <= bytes) return plan;
  plan.scheme().fit(problem, plan, bytes);
  plan.tuning = plan.scheme().estimate(problem, plan, card).tuning;
  return plan;
}

std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const CardProfile& card) {
  std::vector<Plan> plans;
  propose_all(problem, card, {.filter = KernelFilter::only(spec)}, plans);
  std::set<std::int64_t> counts;
  for (const Plan& plan : plans) counts.insert(plan.slices);
  return {counts.begin(), counts.end()};
}

}  // namespace fastgemm
