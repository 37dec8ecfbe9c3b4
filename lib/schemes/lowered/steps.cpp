#include "schemes/lowered/steps.h"

#include "plan/plan_cache.h"
#include "plan/workspace.h"

namespace fastgemm::schemes::lowered {
namespace {

std::int64_t ld_of_square(std::int64_t side, Element type) {
  return round_up(side, kCacheLineBytes / size_of(type));
}

}  // namespace

std::size_t bytes_of_square(const Problem& problem, std::int64_t leaf) {
  if (problem.structure.operation != Operation::symmetric) return 0;
  const std::int64_t side = std::min(problem.k, leaf);
  Arena arena;
  arena.take(1, side, ld_of_square(side, problem.c.type), size_of(problem.c.type));
  return arena.used();
}

Output square_in(void* workspace, const Problem& leaf) {
  return {workspace, ld_of_square(leaf.k, leaf.c.type), 0, leaf.c.type};
}

void for_each_step(const Problem& problem, const Plan& plan, void* workspace,
                   FunctionRef<void, Step, const Problem&> body) {
  const auto classify = [&](const Problem& step) {
    const Structure& structure = step.structure;
    if (structure.is_triangular()) return body(Step::small_triangle, step);
    if (structure.operation == Operation::real_diagonal) return body(Step::real_diagonal, step);
    if (!structure.any()) return body(step.reads_inputs() ? Step::product : Step::scaling, step);
    body(Step::fill_square, step);
    Problem product = step;
    product.square() = {workspace, square_in(workspace, step).ld, 0, Major::k, step.c.type};
    product.structure = {};
    body(Step::product, product);
  };
  if (problem.structure.operation == Operation::real_diagonal) return classify(problem);
  lower(problem, leaf_of(plan), classify);
}

Plan plan_of_step(const Problem& product, const Plan& plan, std::size_t bytes) {
  const StepPlanning& steps = plan.steps;
  const PlanRequest request{.filter = steps.filter, .workspace_limit = steps.workspace_limit};
  return cut_to_fit(cached_plan(product, *steps.card, request), product, *steps.card, bytes);
}

}  // namespace fastgemm::schemes::lowered
