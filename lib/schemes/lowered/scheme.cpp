// Any routine but a product, as the steps to which lib/routines lowers it. Its products are planned
// like any others, so it inherits their schemes and their guards.
#include <cmath>

#include "kernels/triangles/triangles.h"
#include "schemes/lowered/steps.h"
#include "schemes/native/cost_model.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::lowered {
namespace {

constexpr const char* kSmallKernel = "simt_triangle";

// A symmetric leaf takes at most 16 MiB, so a routine still runs in the reserve of a full GPU.
std::int64_t leaf_for(const Problem& problem, const PlanRequest& request) {
  if (request.largest_leaf != 0) return request.largest_leaf;
  const int bytes = size_of(problem.c.type);
  if (problem.structure.is_triangular()) return largest_small_triangle(bytes);
  std::int64_t leaf = bytes == sizeof(float) ? 2048 : 1024;
  while (leaf > 8 && bytes_of_square(problem, leaf) > request.workspace_limit_for(problem) / 2)
    leaf /= 2;
  return leaf;
}

double microseconds_of_small_triangle(const Problem& leaf, const CardProfile& card) {
  constexpr double kShareOfPeak = 0.6;
  const Element type = leaf.c.type;
  const int sides = sides_per_block(size_of(type));
  const auto side = static_cast<double>(leaf.k);
  const double products = is_complex(type) ? 4 : 1;
  const double rate = part_of(type) == Element::f64 ? card.rates.fma64 : card.rates.fma;
  // A substitution is a chain, and only two warps work on it.
  const double cycles_per_row =
      leaf.structure.operation == Operation::solve ? 30 + 20 * products : 30;
  const double cycles =
      side * cycles_per_row + products * sides * side * side / 2 / (kShareOfPeak * rate);
  const auto blocks =
      static_cast<double>(leaf.batch * ceil_div(leaf.structure.is_b ? leaf.m : leaf.n, sides));
  const double bytes = 2.0 * size_of(type) * static_cast<double>(leaf.batch * leaf.m * leaf.n);
  return modelled_passes(1, bytes, card) +
         std::ceil(blocks / card.info.multiprocessors) * cycles / (card.info.clock_ghz * 1e3);
}

class Lowered final : public Scheme {
  bool claims(const Problem& problem) const override { return problem.structure.any(); }

  void propose(const Problem& problem, const CardProfile& card, const PlanRequest& request,
               std::vector<Plan>& plans) const override {
    if (!claims(problem) || card.info.sm < 75) return;
    const std::int64_t leaf = leaf_for(problem, request);
    // No pointer of a batch can be moved to a block of its matrix.
    if (problem.c.has_pointers && problem.k > leaf) return;
    const std::size_t limit = request.workspace_limit_for(problem);
    const std::size_t for_steps = limit - std::min(limit, bytes_of_square(problem, leaf));
    Plan plan{.schemes = {{{this, static_cast<int>(leaf)}}},
              .steps = {&card, request.filter, for_steps, kSmallKernel},
              .part_size = problem.size()};
    double longest = 0;
    for_each_step(problem, plan, nullptr, [&](Step step, const Problem& product) {
      if (step != Step::product) return;
      const Plan of_step = plan_of_step(product, plan, for_steps);
      if (of_step.microseconds <= longest) return;
      longest = of_step.microseconds;
      plan.steps.main_kernel = fastgemm::kernel_name(of_step);
    });
    plans.push_back(plan);
  }

  bool needs_whole_product() const override { return true; }

  std::optional<std::size_t> workspace_bytes(const Problem& /*problem*/,
                                             const Plan& plan) const override {
    return plan.workspace_bytes;
  }

  bool fit(const Problem& problem, Plan& plan, std::size_t bytes) const override {
    const std::size_t square = bytes_of_square(problem, leaf_of(plan));
    std::size_t most = 0;
    for_each_step(problem, plan, nullptr, [&](Step step, const Problem& product) {
      if (step != Step::product) return;
      most = std::max(most,
                      plan_of_step(product, plan, bytes - std::min(bytes, square)).workspace_bytes);
    });
    plan.workspace_bytes = square + most;
    return plan.workspace_bytes <= bytes;
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const CardProfile& card) const override {
    const std::size_t room = plan.workspace_bytes - bytes_of_square(problem, leaf_of(plan));
    double microseconds = 0;
    for_each_step(problem, plan, nullptr, [&](Step step, const Problem& each) {
      if (step == Step::product) {
        const Plan of_step = plan_of_step(each, plan, room);
        microseconds += of_step.scheme().estimate(each, of_step, card).microseconds;
      } else if (step == Step::small_triangle) {
        microseconds += microseconds_of_small_triangle(each, card);
      } else {
        microseconds +=
            modelled_passes(1, 2.0 * static_cast<double>(bytes_of_square(each, each.k)), card);
      }
    });
    return {microseconds, {}};
  }

  const char* kernel_name(const Plan& plan) const override { return plan.steps.main_kernel; }
};

constexpr Lowered kLowered;

}  // namespace

constinit const Scheme* const scheme = &kLowered;

}  // namespace fastgemm::schemes::lowered
