#include "core/symmetry.h"
#include "kernels/passes/mirror.h"
#include "schemes/native/launches.h"
#include "schemes/run_plan.h"
#include "schemes/schemes.h"
#include "schemes/symmetric/lower_half.h"

namespace fastgemm::schemes::symmetric {

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  for_each_corner(below_diagonal(problem), plan, [&](const Extent& corner, const Problem& below) {
    const LowerHalf half = lower_half_of(below, plan, workspace);
    run_plan(half.problem, half.plan, static_cast<std::byte*>(workspace) + half.workspace_bytes,
             queue);
    Problem above = problem.part({corner.batch, corner.n, corner.m}, plan.part_size);
    if (half.is_in_place) above.alpha = 1;
    launch_mirror(queue, {half.problem.c, below.batch, make_epilogue(below), make_epilogue(above),
                          symmetry_of(problem) == Symmetry::hermitian});
  });
}

}  // namespace fastgemm::schemes::symmetric
