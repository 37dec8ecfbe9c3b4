#include "schemes/f16x3/layout.h"

#include <utility>

namespace fastgemm::schemes::f16x3 {

Layout lay_out(const Problem& part, const Plan& plan) {
  Layout layout{lay_out_kernel(part, plan)};
  Arena& arena = layout.arena;
  const auto take_summaries = [&](const Operand& operand, std::int64_t rows, Prepass prepass) {
    return prepass == Prepass::split ? arena.take(part.copies_of(operand), plan.slices.in_memory(),
                                                  rows, kRowSummaryBytes)
                                     : Region{};
  };
  layout.summaries_a = take_summaries(part.a, part.m, plan.prepass_a);
  layout.summaries_b = take_summaries(part.b, part.n, plan.prepass_b);
  const std::int64_t layers = part.batch * plan.slices.in_memory();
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
  return layout;
}

}  // namespace fastgemm::schemes::f16x3
