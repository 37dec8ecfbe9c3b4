// A complex product as a real one, in each form that its operands' layouts allow.
#include "core/call.h"
#include "plan/cost_model.h"
#include "schemes/complex/real_product.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::complex {
namespace {

RealProduct first_part(const Problem& problem, const Plan& plan) {
  return as_real_product(problem.part({}, plan.part_size), form_of(plan), nullptr);
}

double microseconds_of_passes(const RealProduct& real, const CardProfile& card) {
  const int passes =
      int{real.of_a != Rewrite::none} + int{real.of_b != Rewrite::none} + int{real.needs_combining};
  return modelled_passes(passes, real.bytes_moved, card);
}

class AsReal final : public Scheme {
  void propose(const Problem& problem, const CardProfile& card, const PlanRequest& request,
               std::vector<Plan>& plans) const override {
    if (!is_complex(problem.a.type)) return;
    for (const ComplexForm form :
         {ComplexForm::expand_b, ComplexForm::expand_a, ComplexForm::planar}) {
      if (!can_take_form(problem, form)) continue;
      const Problem real = as_real_product(problem, form, nullptr).problem;
      if (real.k > kMaxSize) continue;
      const std::size_t first = plans.size();
      propose_all(real, card, request, plans);
      for (Plan& plan : std::span(plans).subspan(first)) {
        plan.wrap({this, static_cast<int>(form)});
        plan.part_size = problem.size();
      }
    }
  }

  std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                             const Plan& plan) const override {
    const RealProduct real = first_part(problem, plan);
    const Plan inner = plan_of(real, plan);
    const std::optional<std::size_t> bytes = inner.scheme().workspace_bytes(real.problem, inner);
    return bytes ? std::optional(real.workspace_bytes + *bytes) : bytes;
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const CardProfile& card) const override {
    const RealProduct real = first_part(problem, plan);
    const Plan inner = plan_of(real, plan);
    Estimate part = inner.scheme().estimate(real.problem, inner, card);
    part.microseconds += microseconds_of_passes(real, card);
    return {count_parts(problem, plan) * part.microseconds, part.tuning};
  }

  bool could_lose_to_cublas(const Problem& problem, const Plan& plan,
                            const CardProfile& card) const override {
    const RealProduct real = as_real_product(problem, form_of(plan), nullptr);
    Plan inner = plan_of(real, plan);
    inner.microseconds -= microseconds_of_passes(real, card);
    return inner.scheme().could_lose_to_cublas(real.problem, inner, card);
  }
};

constexpr AsReal kAsReal;

}  // namespace

constinit const Scheme* const scheme = &kAsReal;

}  // namespace fastgemm::schemes::complex
