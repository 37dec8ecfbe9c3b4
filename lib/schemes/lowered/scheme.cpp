// Any routine but a product, as the steps to which lib/routines lowers it. Its products are planned
// like any others, so it inherits their schemes and their guards.
#include <cmath>
#include <vector>

#include "kernels/triangles/triangles.h"
#include "schemes/lowered/steps.h"
#include "schemes/native/cost_model.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::lowered {
namespace {

constexpr const char* kSmallKernel = "simt_triangle";

// A filled leaf takes at most 16 MiB, so a routine still runs in the reserve of a full GPU.
std::vector<std::int64_t> leaves_for(const Problem& problem, const PlanRequest& request) {
  if (request.largest_leaf != 0) return {request.largest_leaf};
  const int bytes = size_of(problem.c.type);
  if (problem.structure.is_triangular()) {
    const bool may_fill = problem.c.type == Element::f32 && problem.batch == 1 &&
                          !problem.c.has_pointers && fills_triangles(problem, problem.k);
    if (may_fill) return {largest_small_triangle(bytes), kLargestFilledTriangle};
    return {largest_small_triangle(bytes)};
  }
  const auto bytes_of_square = [&](std::int64_t side) {
    return leaf_space(problem, {.schemes = {{{nullptr, static_cast<int>(side)}}}}, nullptr).bytes;
  };
  std::int64_t leaf = bytes == sizeof(float) ? 2048 : 1024;
  while (leaf > 8 && bytes_of_square(leaf) > request.workspace_limit_for(problem) / 2) leaf /= 2;
  return {leaf};
}

double bytes_written(Step step, const Problem& each) {
  const std::int64_t elements = step == Step::fill_square ? each.k * each.k
                                : step == Step::copy_sides || step == Step::scaling
                                    ? each.m * each.n
                                    : 0;
  return static_cast<double>(elements * size_of(each.c.type));
}

double microseconds_of_small_triangle(const Problem& leaf, const GpuProfile& gpu) {
  const Element type = leaf.c.type;
  const double share_of_peak = is_complex(type) ? 0.4 : 0.23;  // complex values are used twice
  const int sides = sides_per_block(size_of(type));
  const auto side = static_cast<double>(leaf.k);
  const double products = is_complex(type) ? 4 : 1;
  const double rate = part_of(type) == Element::f64 ? gpu.rates.fma64 : gpu.rates.fma;
  // A substitution is a chain, and only two warps work on it.
  const double cycles_per_row =
      leaf.structure.operation == Operation::solve ? 30 + 20 * products : 30;
  const double cycles =
      side * cycles_per_row + products * sides * side * side / 2 / (share_of_peak * rate);
  const auto blocks =
      static_cast<double>(leaf.batch * ceil_div(leaf.structure.is_b ? leaf.m : leaf.n, sides));
  const double bytes = 2.0 * size_of(type) * static_cast<double>(leaf.batch * leaf.m * leaf.n);
  return modelled_passes(1, bytes, gpu) +
         std::ceil(blocks / gpu.info.multiprocessors) * cycles / (gpu.info.clock_ghz * 1e3);
}

double microseconds_of_redoing_all(const Problem& product, const GpuProfile& gpu) {
  constexpr double kShareOfPeak = 0.7;
  const double terms =
      static_cast<double>(product.m * product.n) * static_cast<double>(product.k) / 2;
  return terms /
         (kShareOfPeak * gpu.rates.fma * gpu.info.multiprocessors * gpu.info.clock_ghz * 1e3);
}

class Lowered final : public Scheme {
  bool claims(const Problem& problem) const override { return problem.structure.any(); }

  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override {
    if (!claims(problem) || gpu.info.sm < 75) return;
    const std::size_t limit = request.workspace_limit_for(problem);
    for (const std::int64_t leaf : leaves_for(problem, request)) {
      // No pointer of a batch can be moved to a block of its matrix.
      if (problem.c.has_pointers && problem.k > leaf) continue;
      Plan plan{.schemes = {{{this, static_cast<int>(leaf)}}},
                .steps = {&gpu, request.filter, limit, kSmallKernel},
                .part_size = problem.size()};
      if (!fills_triangles(problem, leaf))
        plan.steps.workspace_limit -= std::min(limit, leaf_space(problem, plan, nullptr).bytes);
      // A user who names a kernel would rather have it than FMA's.
      if (request.filter.restricts() && !fills_triangles(problem, leaf)) plan.handicap = 100;
      double longest = 0;
      for_each_step(problem, plan, nullptr, [&](Step step, const Problem& product) {
        if (step != Step::product) return;
        const Plan of_step = plan_of_step(product, problem, plan, plan.steps.workspace_limit);
        if (of_step.microseconds <= longest) return;
        longest = of_step.microseconds;
        plan.steps.main_kernel = fastgemm::kernel_name(of_step);
      });
      plans.add(plan);
    }
  }

  bool needs_whole_product() const override { return true; }

  std::optional<std::size_t> workspace_bytes(const Problem& /*problem*/,
                                             const Plan& plan) const override {
    return plan.workspace_bytes;
  }

  bool fit(const Problem& problem, Plan& plan, std::size_t bytes) const override {
    constexpr std::int64_t kFewestSides = 128;
    std::int64_t& sides = problem.structure.is_b ? plan.part_size.m : plan.part_size.n;
    while (true) {
      const std::size_t for_leaves = leaf_space(problem, plan, nullptr).bytes;
      const std::size_t room = bytes - std::min(bytes, for_leaves);
      std::size_t most = 0;
      for_each_step(problem, plan, nullptr, [&](Step step, const Problem& product) {
        if (step == Step::product)
          most = std::max(most, plan_of_step(product, problem, plan, room).workspace_bytes);
      });
      plan.workspace_bytes = for_leaves + most;
      if (plan.workspace_bytes <= bytes) return true;
      if (!fills_triangles(problem, leaf_of(plan)) || sides <= kFewestSides) return false;
      sides = round_up(ceil_div(sides, 2), kFewestSides);
    }
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const GpuProfile& gpu) const override {
    const std::size_t room = plan.workspace_bytes - leaf_space(problem, plan, nullptr).bytes;
    double microseconds = 0;
    for_each_step(problem, plan, nullptr, [&](Step step, const Problem& each) {
      if (step == Step::product) {
        const Plan of_step = plan_of_step(each, problem, plan, room);
        microseconds += of_step.scheme().estimate(each, of_step, gpu).microseconds;
      } else if (step == Step::small_triangle) {
        microseconds += microseconds_of_small_triangle(each, gpu);
      } else {
        microseconds += modelled_passes(1, 2 * bytes_written(step, each), gpu);
      }
    });
    return {microseconds, {}};
  }

  double worst_microseconds(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const override {
    // Where the square operand is cut up, a search finds no data that is worst for all steps at
    // once.
    const bool has_many_steps = problem.structure.is_triangular() ||
                                (problem.structure.has_square() && problem.k > leaf_of(plan));
    const double share = has_many_steps ? 0.75 : 1;
    double worst = plan.microseconds;
    for_each_step(problem, plan, nullptr, [&](Step step, const Problem& each) {
      if (step == Step::redo_non_finite) worst += microseconds_of_redoing_all(each, gpu);
      if (step != Step::product) return;
      const Plan of_step = plan_of_step(each, problem, plan, plan.steps.workspace_limit);
      worst +=
          share * (of_step.scheme().worst_microseconds(each, of_step, gpu) - of_step.microseconds);
    });
    return worst;
  }

  const char* kernel_name(const Plan& plan) const override { return plan.steps.main_kernel; }
};

constexpr Lowered kLowered;

}  // namespace

constinit const Scheme* const scheme = &kLowered;

}  // namespace fastgemm::schemes::lowered
