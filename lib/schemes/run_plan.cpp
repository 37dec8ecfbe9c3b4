#include "schemes/run_plan.h"

#include "kernels/kernels.h"
#include "kernels/passes/complex.h"
#include "schemes/native/launches.h"
#include "schemes/schemes.h"

namespace fastgemm {

void run_plan(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
#define SCHEME(name) \
  if (&plan.scheme() == schemes::name::scheme) schemes::name::run(problem, plan, workspace, queue);
#include "schemes/list.inc"
#undef SCHEME
}

void store_on_device(const Problem& problem, const Output& sums, const Queue& queue) {
  Problem scaled = problem;
  if (sums.data == nullptr) scaled.alpha = 0;
  const Epilogue out = make_epilogue(scaled);
  if (is_complex(problem.c.type)) {
    const Output parts{sums.data, 2 * sums.ld, 2 * sums.batch_stride, part_of(sums.type)};
    return launch_combine(queue, {ComplexForm::expand_b, parts, problem.batch, false, false, out});
  }
  launch_reduce(queue, {sums, sums.data != nullptr ? 1 : 0, static_cast<int>(problem.batch), out});
}

int judge_on_device(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
                    const Queue& queue) {
  const bool is_raised = is_tensor_core_input(problem.a.type);
  const auto least = static_cast<float>(is_raised ? magnitude_of(problem.a.type, 0x1p-149) : 0);
  const int parts = count_parts(problem.a.type);
  Epilogue out = make_epilogue(problem);
  out.n *= parts;
  return launch_judge(queue, {problem.a, problem.b, out, theirs, parts * problem.k, problem.batch,
                              least, DifferenceJudge(problem), verdicts});
}

}  // namespace fastgemm
