#include "schemes/symmetric/lower_half.h"

#include "core/integer.h"
#include "plan/workspace.h"

namespace fastgemm::schemes::symmetric {

LowerHalf lower_half_of(const Problem& part, const Plan& plan, void* workspace) {
  const Element sum = sum_of(part.c.type);
  // With a complex alpha, the results of a Hermitian product are not each other's conjugates.
  const bool is_in_place =
      part.c.type == sum && part.beta == 0 && part.alpha.im == 0 && !part.fusion.any();
  LowerHalf half{part, plan.inner(), is_in_place, 0};
  half.plan.part_size = part.size();
  if (is_in_place) return half;

  Arena arena;
  const Region region = arena.take(part.batch, part.m, round_up(part.n, 32), size_of(sum));
  half.problem.c = {workspace, region.ld, region.batch_stride, sum};
  half.problem.alpha = 1;
  half.problem.beta = 0;
  half.problem.fusion = {};
  half.workspace_bytes = arena.used();
  half.plan.workspace_bytes -= half.workspace_bytes;
  return half;
}

}  // namespace fastgemm::schemes::symmetric
