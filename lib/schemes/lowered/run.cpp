#include <array>

#include "kernels/triangles/triangles.h"
#include "plan/plan_cache.h"
#include "schemes/lowered/steps.h"
#include "schemes/run_plan.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::lowered {
namespace {

void run_step(Step step, const Problem& problem, const Plan& plan, void* workspace,
              std::size_t square_bytes, const Queue& queue) {
  switch (step) {
    case Step::scaling:
      return store_on_device(problem, {}, queue);
    case Step::fill_square:
      return launch_fill_square(queue, problem, square_in(workspace, problem));
    case Step::small_triangle:
      return launch_small_triangle(queue, problem);
    case Step::real_diagonal:
      return launch_real_diagonal(queue, problem);
    case Step::product:
      break;
  }
  const std::size_t room = plan.workspace_bytes - square_bytes;
  Plan of_step = plan_of_step(problem, plan, room);
  // The routine's plan may have been made for other addresses, or for more right-hand sides.
  if (of_step.workspace_bytes > room)
    of_step = cached_plan(problem, *plan.steps.card, {plan.steps.filter, room});
  run_plan(problem, of_step, static_cast<std::byte*>(workspace) + square_bytes, queue);
}

}  // namespace

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  const std::size_t square_bytes = bytes_of_square(problem, leaf_of(plan));
  // Once the first step is queued, C is lost to anyone else. So the kernels of all are loaded
  // first.
  Queue loading = queue;
  loading.only_loads = true;
  std::vector<std::array<std::int64_t, 5>> loaded;
  for_each_step(problem, plan, workspace, [&](Step step, const Problem& each) {
    const std::array kind{
        each.m, each.n, each.k, static_cast<std::int64_t>(step),
        std::int64_t{each.a.major == each.b.major} + 2 * std::int64_t{each.beta == 0}};
    if (std::ranges::count(loaded, kind) != 0) return;
    loaded.push_back(kind);
    run_step(step, each, plan, workspace, square_bytes, loading);
  });
  if (queue.only_loads) return;
  for_each_step(problem, plan, workspace, [&](Step step, const Problem& each) {
    run_step(step, each, plan, workspace, square_bytes, queue);
  });
}

}  // namespace fastgemm::schemes::lowered
