#include "plan/workspace.h"

#include <utility>

#include "core/integer.h"
#include "tile/shared_layout.h"

namespace fastgemm {
namespace {

constexpr int kLineAlignment = 128;  // a cache line

Region take_operand(Arena& arena, const Problem& part, const Operand& operand, std::int64_t rows,
                    Prepass prepass) {
  if (prepass == Prepass::none) return {};
  const std::int64_t copies = part.copies_of(operand);
  if (prepass == Prepass::split) {
    return arena.take(copies, rows, 2 * round_up(part.k, kSplitGroup), sizeof(Half));
  }
  const Footprint packed =
      footprint_of(prepass == Prepass::transpose ? Major::k : operand.major, rows, part.k);
  const int bytes = size_of(operand.type);
  // Padding a very short line to a cache line would multiply the operand's size.
  const bool tight = prepass == Prepass::align && packed.length * bytes < kLineAlignment;
  const int alignment = tight ? kChunkBytes : kLineAlignment;
  return arena.take(copies, packed.lines, round_up(packed.length, alignment / bytes), bytes);
}

}  // namespace

WorkspaceLayout lay_out_workspace(const Problem& part, const Plan& plan) {
  Arena arena;
  WorkspaceLayout layout;
  layout.a = take_operand(arena, part, part.a, part.m, plan.prepass_a);
  layout.b = take_operand(arena, part, part.b, part.n, plan.prepass_b);
  layout.operand_bytes = arena.used();
  if (plan.slices > 1) {
    layout.partial_sums = arena.take(part.batch * plan.slices, part.m, round_up(part.n, 4),
                                     size_of(sum_of(part.c.type)));
  }
  if (plan.kernel->format == Format::f16x3) {
    const auto take_summaries = [&](const Operand& operand, std::int64_t rows, Prepass prepass) {
      return prepass == Prepass::split
                 ? arena.take(part.copies_of(operand), plan.slices, rows, kRowSummaryBytes)
                 : Region{};
    };
    layout.summaries_a = take_summaries(part.a, part.m, plan.prepass_a);
    layout.summaries_b = take_summaries(part.b, part.n, plan.prepass_b);
    const std::int64_t layers = part.batch * plan.slices;
    const auto count = [&](int per_piece) {
      return std::pair{ceil_div(part.m, per_piece), ceil_div(part.n, per_piece)};
    };
    const auto [tiles_m, tiles_n] = count(kLeastRepairTile);
    const auto [words_m, words_n] = count(kMarksPerWord);
    // The repair covers each layer with two rectangles.
    layout.repair_lists = arena.take(layers, 2, part.m + part.n, sizeof(int));
    layout.repair_jobs = arena.take(layers, 2 * tiles_m, tiles_n, sizeof(RepairJob));
    layout.repair_panels = arena.take(layers, 2, greatest(tiles_m, tiles_n), sizeof(RepairJob));
    layout.marks = arena.take(layers, words_n, part.m, sizeof(std::uint32_t));
    layout.repair_counts = arena.take(layers, 1, part.m + part.n, sizeof(int));
    layout.repair_masks = arena.take(layers, 2, words_m + words_n, sizeof(std::uint32_t));
    layout.repair_counters = arena.take(1, 1, 1, sizeof(RepairCounters));
  }
  layout.bytes = arena.used();
  return layout;
}

}  // namespace fastgemm
