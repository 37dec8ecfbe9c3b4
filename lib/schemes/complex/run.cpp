#include "kernels/passes/complex.h"
#include "schemes/complex/real_product.h"
#include "schemes/native/launches.h"
#include "schemes/run_plan.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::complex {
namespace {

void run_as_real_product(const Problem& part, const Plan& plan, void* workspace,
                         const Queue& queue) {
  const RealProduct real = as_real_product(part, form_of(plan), workspace);
  const auto rewrite = [&](Rewrite how, const Operand& from, const Operand& to, std::int64_t rows,
                           const Operand& other) {
    if (how == Rewrite::none) return;
    launch_rewrite(queue, {how,
                           from,
                           {const_cast<void*>(to.data), to.ld, to.batch_stride, to.type},
                           rows,
                           part.k,
                           part.copies_of(from),
                           other.conjugate});
  };
  rewrite(real.of_a, part.a, real.problem.a, part.m, part.b);
  rewrite(real.of_b, part.b, real.problem.b, part.n, part.a);
  run_plan(real.problem, plan_of(real, plan),
           static_cast<std::byte*>(workspace) + real.workspace_bytes, queue);
  if (!real.needs_combining) return;
  launch_combine(queue, {form_of(plan), real.problem.c, part.batch, part.a.conjugate,
                         part.b.conjugate, make_epilogue(part)});
}

}  // namespace

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  for_each_part(problem, plan,
                [&](const Problem& part) { run_as_real_product(part, plan, workspace, queue); });
}

}  // namespace fastgemm::schemes::complex
