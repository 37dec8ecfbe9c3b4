// Keeps a matrix times its own transpose exactly symmetric, or Hermitian.
#include "core/symmetry.h"
#include "schemes/native/cost_model.h"
#include "schemes/schemes.h"
#include "schemes/symmetric/lower_half.h"

namespace fastgemm::schemes::symmetric {
namespace {

LowerHalf first_half(const Problem& problem, const Plan& plan) {
  return lower_half_of(first_part(below_diagonal(problem), plan), plan, nullptr);
}

double microseconds_of_mirror(const LowerHalf& half, const GpuProfile& gpu) {
  const Problem& sums = half.problem;
  const double bytes = static_cast<double>(sums.batch * size_of(sums.c.type)) *
                       static_cast<double>(sums.m * sums.n) /
                       (sums.triangle != Triangle::none ? 2 : 1);
  return modelled_passes(1, (half.is_in_place ? 2 : 3) * bytes, gpu);
}

class Mirrored final : public Scheme {
  bool claims(const Problem& problem) const override {
    return symmetry_of(problem) != Symmetry::none;
  }

  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override {
    if (!claims(problem)) return;
    const auto wrap = [&](Plan& plan) {
      plan.wrap({this});
      plans.add(plan);
    };
    propose_inner(lower_half_of(below_diagonal(problem), {}, nullptr).problem, gpu, request,
                  {wrap, plans.could_win});

    // A kernel that multiplies real values as they are makes the same sum on both sides, and needs
    // no second launch. A complex one does not, and is only for a call that may have no workspace.
    const auto add = [&](Plan& plan) {
      constexpr double kLastResort = 1e9;
      if (is_complex(problem.a.type)) plan.handicap = kLastResort;
      plans.add(plan);
    };
    native::scheme->propose(problem, gpu, request, {add, plans.could_win});
  }

  std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                             const Plan& plan) const override {
    const LowerHalf half = first_half(problem, plan);
    const std::optional<std::size_t> bytes =
        half.plan.scheme().workspace_bytes(half.problem, half.plan);
    return bytes ? std::optional(half.workspace_bytes + *bytes) : bytes;
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const GpuProfile& gpu) const override {
    return estimate_parts(below_diagonal(problem), plan, [&](const Problem& part) {
      const LowerHalf half = lower_half_of(part, plan, nullptr);
      Estimate estimate = half.plan.scheme().estimate(half.problem, half.plan, gpu);
      estimate.microseconds += microseconds_of_mirror(half, gpu);
      return estimate;
    });
  }

  double worst_microseconds(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const override {
    const LowerHalf half = lower_half_of(below_diagonal(problem), plan, nullptr);
    return half.plan.scheme().worst_microseconds(half.problem, half.plan, gpu);
  }
};

constexpr Mirrored kMirrored;

}  // namespace

constinit const Scheme* const scheme = &kMirrored;

}  // namespace fastgemm::schemes::symmetric
