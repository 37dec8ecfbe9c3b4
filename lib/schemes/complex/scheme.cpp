// A complex product as a real one, in each form that its operands' layouts allow.
#include "core/call.h"
#include "schemes/complex/real_product.h"
#include "schemes/native/cost_model.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::complex {
namespace {

RealProduct first_real_part(const Problem& problem, const Plan& plan) {
  return as_real_product(first_part(problem, plan), form_of(plan), nullptr);
}

// An expanded product computes whole squares, so a triangle is cut into several.
Extent largest_part(const Problem& problem, ComplexForm form) {
  constexpr std::int64_t kLeastSide = 1024;
  Extent size = problem.size();
  if (problem.triangle == Triangle::none || form == ComplexForm::planar) return size;
  for (int cuts = 0; cuts < 2 && size.m >= 2 * kLeastSide && !problem.c.has_pointers; ++cuts)
    size.m = size.n = round_up(ceil_div(size.m, 2), 128);
  return size;
}

double microseconds_of_passes(const RealProduct& real, const GpuProfile& gpu) {
  const int passes =
      int{real.of_a != Rewrite::none} + int{real.of_b != Rewrite::none} + int{real.needs_combining};
  return modelled_passes(passes, real.bytes_moved, gpu);
}

class AsReal final : public Scheme {
  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override {
    if (!is_complex(problem.a.type)) return;
    for (const ComplexForm form :
         {ComplexForm::expand_b, ComplexForm::expand_a, ComplexForm::planar}) {
      if (!can_take_form(problem, form)) continue;
      const RealProduct real = as_real_product(problem, form, nullptr);
      if (real.problem.k > kMaxSize) continue;
      const auto wrap = [&](Plan& plan) {
        plan.wrap({this, static_cast<int>(form)});
        plan.part_size = largest_part(problem, form);
        plan.has_square_parts = problem.triangle != Triangle::none;
        plans.add(plan);
      };
      const double share = real.problem.triangle != problem.triangle ? 0.5 : 1;
      const double passes = microseconds_of_passes(real, gpu);
      const auto could_win = [&](double microseconds, double handicap) {
        return plans.could_win(share * (microseconds + passes), handicap);
      };
      if (could_win(gpu.costs.shared.call_microseconds, 1))
        propose_inner(real.problem, gpu, request, {wrap, could_win});
    }
  }

  std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                             const Plan& plan) const override {
    const RealProduct real = first_real_part(problem, plan);
    const Plan inner = plan_of(real, plan);
    const std::optional<std::size_t> bytes = inner.scheme().workspace_bytes(real.problem, inner);
    return bytes ? std::optional(real.workspace_bytes + *bytes) : bytes;
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const GpuProfile& gpu) const override {
    return estimate_parts(problem, plan, [&](const Problem& part) {
      const RealProduct real = as_real_product(part, form_of(plan), nullptr);
      const Plan inner = plan_of(real, plan);
      Estimate estimate = inner.scheme().estimate(real.problem, inner, gpu);
      estimate.microseconds += microseconds_of_passes(real, gpu);
      return estimate;
    });
  }

  double worst_microseconds(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const override {
    const RealProduct real = as_real_product(problem, form_of(plan), nullptr);
    Plan inner = plan_of(real, plan);
    inner.microseconds -= microseconds_of_passes(real, gpu);
    return microseconds_of_passes(real, gpu) +
           inner.scheme().worst_microseconds(real.problem, inner, gpu);
  }
};

constexpr AsReal kAsReal;

}  // namespace

constinit const Scheme* const scheme = &kAsReal;

}  // namespace fastgemm::schemes::complex
