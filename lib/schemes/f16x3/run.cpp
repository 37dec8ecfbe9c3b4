#include "schemes/f16x3/layout.h"
#include "schemes/native/launches.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::f16x3 {
namespace {

template <class T>
T* at(std::byte* workspace, const Region& region) {
  return reinterpret_cast<T*>(workspace + region.offset);
}

// Short chunks let many blocks share a small repair, but each costs a large one about a stage. So
// a chunk lasts up to a twentieth of the product's own time.
int stages_per_repair_chunk(const Plan& plan) {
  constexpr std::int64_t kStageDepth = 64;
  constexpr std::int64_t kTilesPerWholeK = 5000;
  constexpr std::int64_t kMostChunks = 32;
  const std::int64_t stages = ceil_div(plan.slices.k_in_memory(), kStageDepth);
  const std::int64_t affordable =
      stages * std::min(plan.whole_tiles * plan.slices.in_memory(), kTilesPerWholeK) /
      kTilesPerWholeK;
  return static_cast<int>(
      std::max(std::clamp<std::int64_t>(affordable, 8, 64), ceil_div(stages, kMostChunks)));
}

RepairSpace repair_space_in(std::byte* workspace, const Layout& layout, const Plan& plan) {
  return {.counters = at<RepairCounters>(workspace, layout.repair_counters),
          .counts = at<int>(workspace, layout.repair_counts),
          .masks = at<std::uint32_t>(workspace, layout.repair_masks),
          .lists = at<int>(workspace, layout.repair_lists),
          .jobs = at<RepairJob>(workspace, layout.repair_jobs),
          .panels = at<RepairJob>(workspace, layout.repair_panels),
          .scratch = reinterpret_cast<float*>(workspace),
          .scratch_floats = static_cast<std::int64_t>(layout.operand_bytes / sizeof(float)),
          .stages_per_chunk = stages_per_repair_chunk(plan)};
}

Guard guard_of(const Problem& part, const Plan& plan, std::byte* workspace, const Layout& layout) {
  const auto summaries = [&](const Region& region, Prepass prepass) {
    return prepass == Prepass::split
               ? Summaries{at<RowSummary>(workspace, region), region.ld, region.batch_stride}
               : Summaries{};
  };
  const bool is_guarded = plan.variant() != kUnguarded;
  return {.a = summaries(layout.summaries_a, plan.prepass_a),
          .b = summaries(shares_prepass(part, plan) ? layout.summaries_a : layout.summaries_b,
                         plan.prepass_b),
          .unsplit_a = part.a,
          .unsplit_b = part.b,
          .marks = {at<std::uint32_t>(workspace, layout.marks), layout.marks.ld,
                    layout.marks.batch_stride,
                    &at<RepairCounters>(workspace, layout.repair_counters)->any_marks},
          .tolerances = tolerances_for(part.k),
          .checks = is_guarded,
          .chooses = is_guarded};
}

void run_part(const Problem& part, const Plan& plan, std::byte* workspace, const Queue& queue) {
  const Layout layout = lay_out(part, plan);
  const Launches launches(part, plan, layout, workspace, queue);
  GemmArgs original = launches.arguments();
  original.guard = guard_of(part, plan, workspace, layout);
  const RepairSpace repair_space = repair_space_in(workspace, layout, plan);
  const auto repair = plan.kernel->family == Family::wgmma ? launch_repair<Family::wgmma>
                                                           : launch_repair<Family::mma>;
  // Once the main kernel is queued, C is lost to anyone else.
  Queue loading = queue;
  loading.only_loads = true;
  repair(loading, original, repair_space);

  GemmArgs split = original;
  const auto [a, b] = launches.repack(split);
  launch_split(queue, a, b, plan.kernel->tile_k, split,
               {workspace + layout.marks.offset, workspace + layout.arena.used()});
  launches.multiply(split);
  repair(queue, original, repair_space);
  launches.sum_slices();
}

}  // namespace

void run(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  for_each_part(problem, plan, [&](const Problem& part) {
    run_part(part, plan, static_cast<std::byte*>(workspace), queue);
  });
}

}  // namespace fastgemm::schemes::f16x3
