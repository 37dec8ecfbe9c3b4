#include "schemes/native/layout.h"

#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kLineAlignment = 128;  // a cache line

Region take_operand(Arena& arena, const Problem& part, const Operand& operand, std::int64_t rows,
                    Prepass prepass, int tile_k) {
  if (prepass == Prepass::none) return {};
  const std::int64_t copies = part.copies_of(operand);
  if (prepass == Prepass::split) {
    return arena.take(copies, rows, 2 * round_up(part.k, tile_k), sizeof(Half));
  }
  const Footprint packed =
      footprint_of(prepass == Prepass::transpose ? Major::k : operand.major, rows, part.k);
  const int bytes = size_of(operand.type);
  // Padding a very short line to a cache line would multiply the operand's size.
  const bool tight = prepass == Prepass::align && packed.length * bytes < kLineAlignment;
  const int alignment = tight ? kVectorBytes : kLineAlignment;
  return arena.take(copies, packed.lines, round_up(packed.length, alignment / bytes), bytes);
}

}  // namespace

KernelLayout lay_out_kernel(const Problem& part, const Plan& plan) {
  KernelLayout layout;
  layout.a = take_operand(layout.arena, part, part.a, part.m, plan.prepass_a, plan.kernel->tile_k);
  layout.b = take_operand(layout.arena, part, part.b, part.n, plan.prepass_b, plan.kernel->tile_k);
  layout.operand_bytes = layout.arena.used();
  if (plan.slices.in_memory() > 1) {
    layout.partial_sums = layout.arena.take(part.batch * plan.slices.in_memory(), part.m,
                                            round_up(part.n, 4), size_of(sum_of(part.c.type)));
  }
  return layout;
}

}  // namespace fastgemm
