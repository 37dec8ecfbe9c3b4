#include "schemes/complex/real_product.h"

#include "core/integer.h"
#include "plan/workspace.h"

namespace fastgemm {
namespace {

template <class Matrix>
Matrix in_parts(Matrix matrix) {
  matrix.type = part_of(matrix.type);
  matrix.ld *= 2;
  matrix.batch_stride *= 2;
  return matrix;
}

Rewrite rewrite_for(const Operand& operand, ComplexForm form, ComplexForm expanding_it) {
  if (form == expanding_it) return Rewrite::expand;
  return form == ComplexForm::planar && operand.major == Major::k ? Rewrite::separate
                                                                  : Rewrite::none;
}

}  // namespace

bool can_take_form(const Problem& problem, ComplexForm form) {
  if (form == ComplexForm::expand_b) return problem.a.major == Major::k;
  return form == ComplexForm::planar || problem.b.major == Major::k;
}

RealProduct as_real_product(const Problem& problem, ComplexForm form, void* workspace) {
  const bool has_real_scalars = problem.alpha.im == 0 && problem.beta.im == 0;
  RealProduct real{
      problem,
      rewrite_for(problem.a, form, ComplexForm::expand_a),
      rewrite_for(problem.b, form, ComplexForm::expand_b),
      form != ComplexForm::expand_b || !has_real_scalars || problem.triangle != Triangle::none,
      0,
      0};
  Problem& to = real.problem;
  // The last pass masks. Only the planar product is square too, and can skip tiles.
  if (form != ComplexForm::planar) to.triangle = Triangle::none;
  to.stores_whole_tiles = true;
  if (form != ComplexForm::expand_b) to.m *= 2;
  if (form != ComplexForm::expand_a) to.n *= 2;
  if (form != ComplexForm::planar) to.k *= 2;

  Arena arena;
  const Element part = part_of(problem.a.type);
  // The pass that writes or reads this matrix also touches `complex_count` of the caller's
  // elements.
  const auto take = [&](std::int64_t copies, Footprint footprint, std::int64_t complex_count) {
    const Region region = arena.take(copies, footprint.lines,
                                     round_up(footprint.length, 16 / size_of(part)), size_of(part));
    real.bytes_moved +=
        static_cast<double>(copies * size_of(part)) *
        (static_cast<double>(footprint.lines) * static_cast<double>(footprint.length) +
         2 * static_cast<double>(complex_count));
    return Output{
        reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(workspace) + region.offset),
        region.ld, region.batch_stride, part};
  };
  const auto operand_for = [&](const Operand& from, std::int64_t rows, Rewrite rewrite) {
    if (rewrite == Rewrite::none) return in_parts(from);
    const Output copy =
        take(problem.copies_of(from), footprint_of(from.major, 2 * rows, to.k), rows * problem.k);
    return Operand{copy.data, copy.ld, copy.batch_stride, from.major, part};
  };
  to.a = operand_for(problem.a, problem.m, real.of_a);
  to.b = operand_for(problem.b, problem.n, real.of_b);
  to.c = in_parts(problem.c);
  if (real.needs_combining) {
    to.c = take(problem.batch, {to.m, to.n}, problem.m * problem.n);
    to.alpha = 1;
    to.beta = 0;
  }
  real.workspace_bytes = arena.used();
  return real;
}

}  // namespace fastgemm
