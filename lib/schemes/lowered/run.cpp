#include <array>

#include "kernels/kernels.h"
#include "kernels/triangles/triangles.h"
#include "plan/plan_cache.h"
#include "schemes/lowered/steps.h"
#include "schemes/run_plan.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::lowered {

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  const LeafSpace space = leaf_space(problem, plan, workspace);
  const auto run_product = [&](const Problem& product, const Queue& on) {
    const std::size_t room = plan.workspace_bytes - space.bytes;
    Plan of_step = plan_of_step(product, problem, plan, room);
    // The routine's plan may have been made for other addresses, or for more right-hand sides.
    if (of_step.workspace_bytes > room)
      of_step = cached_plan(product, *plan.steps.gpu, {plan.steps.filter, room});
    run_plan(product, of_step, static_cast<std::byte*>(workspace) + space.bytes, on);
  };
  const auto run_step = [&](Step step, const Problem& each, const Queue& on) {
    switch (step) {
      case Step::product:
        return run_product(each, on);
      case Step::scaling:
        return store_on_device(each, {}, on);
      case Step::fill_square:
        return launch_fill_square(on, each, space.square);
      case Step::copy_sides:
        return launch_repack(
            on,
            {Prepass::align, each.dense(), space.sides,
             static_cast<int>(each.structure.is_b ? each.m : each.n), static_cast<int>(each.k), 1},
            {});
      case Step::redo_non_finite:
        return launch_redo_non_finite(on, each);
      case Step::small_triangle:
        return launch_small_triangle(on, each);
      case Step::real_diagonal:
        return launch_real_diagonal(on, each);
    }
  };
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
    run_step(step, each, loading);
  });
  if (queue.only_loads) return;
  for_each_step(problem, plan, workspace,
                [&](Step step, const Problem& each) { run_step(step, each, queue); });
}

}  // namespace fastgemm::schemes::lowered
