#include "schemes/lowered/steps.h"

#include "kernels/triangles/triangles.h"
#include "plan/plan_cache.h"
#include "plan/scheme.h"
#include "plan/workspace.h"

namespace fastgemm::schemes::lowered {
namespace {

using Body = FunctionRef<void, Step, const Problem&>;

void fill_and_multiply(const Problem& leaf, const LeafSpace& space, const Plan& plan, Body body) {
  const Structure& structure = leaf.structure;
  body(Step::fill_square, leaf);
  Problem whole = leaf;
  whole.square() = {space.square.data, space.square.ld, 0, Major::k, leaf.c.type};
  if (!structure.is_triangular()) {
    whole.structure = {};
    return body(Step::product, whole);
  }
  whole.square().nonzeros = structure.stored;
  for_each_part(whole, plan.part_size, [&](Problem part) {
    if (part.dense().data == part.c.data) {
      body(Step::copy_sides, part);
      part.dense().data = space.sides.data;
      part.dense().ld = space.sides.ld;
    }
    part.structure = {};
    body(Step::product, part);
    body(Step::redo_non_finite, part);
  });
}

}  // namespace

bool fills_triangles(const Problem& problem, std::int64_t leaf) {
  return problem.structure.operation == Operation::triangular &&
         leaf > largest_small_triangle(size_of(problem.c.type));
}

LeafSpace leaf_space(const Problem& problem, const Plan& plan, void* workspace) {
  const Element type = problem.c.type;
  Arena arena;
  const auto take = [&](const Footprint& footprint) {
    const std::int64_t ld = round_up(footprint.length, kCacheLineBytes / size_of(type));
    const Region region = arena.take(1, footprint.lines, ld, size_of(type));
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(workspace) + region.offset;
    return Output{reinterpret_cast<void*>(address), ld, 0, type};
  };
  const std::int64_t side = std::min(problem.k, leaf_of(plan));
  const bool copies_sides = fills_triangles(problem, leaf_of(plan));
  LeafSpace space{};
  if (copies_sides || problem.structure.operation == Operation::symmetric)
    space.square = take({side, side});
  if (copies_sides) {
    const std::int64_t sides = problem.structure.is_b ? plan.part_size.m : plan.part_size.n;
    space.sides = take(footprint_of(problem.dense().major, sides, side));
  }
  space.bytes = arena.used();
  return space;
}

void for_each_step(const Problem& problem, const Plan& plan, void* workspace, Body body) {
  const LeafSpace space = leaf_space(problem, plan, workspace);
  const auto classify = [&](const Problem& step) {
    const Structure& structure = step.structure;
    if (structure.is_triangular() && !fills_triangles(step, step.k))
      return body(Step::small_triangle, step);
    if (structure.operation == Operation::real_diagonal) return body(Step::real_diagonal, step);
    if (!structure.any()) return body(step.reads_inputs() ? Step::product : Step::scaling, step);
    fill_and_multiply(step, space, plan, body);
  };
  if (problem.structure.operation == Operation::real_diagonal) return classify(problem);
  lower(problem, leaf_of(plan), classify);
}

Plan plan_of_step(const Problem& product, const Problem& routine, const Plan& plan,
                  std::size_t bytes) {
  const StepPlanning& steps = plan.steps;
  const PlanRequest request{.filter = steps.filter, .workspace_limit = steps.workspace_limit};
  if (product.a.nonzeros == Triangle::none && product.b.nonzeros == Triangle::none)
    return cut_to_fit(cached_plan(product, *steps.gpu, request), product, *steps.gpu, bytes);

  // Every part of the right-hand sides takes the plan of them all, and the triangle is never cut
  // for want of memory. Either would change bits.
  Problem whole = product;
  (routine.structure.is_b ? whole.m : whole.n) = routine.structure.is_b ? routine.m : routine.n;
  Plan of_part = cached_plan(whole, *steps.gpu, request);
  of_part.part_size.m = std::min(of_part.part_size.m, product.m);
  of_part.part_size.n = std::min(of_part.part_size.n, product.n);
  of_part.workspace_bytes = of_part.scheme().workspace_bytes(product, of_part).value();
  return of_part;
}

}  // namespace fastgemm::schemes::lowered
