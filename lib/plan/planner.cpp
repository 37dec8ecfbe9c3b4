#include "plan/planner.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/call.h"
#include "core/error.h"
#include "core/integer.h"
#include "plan/cost_model.h"
#include "plan/workspace.h"

namespace fastgemm {
namespace {

constexpr std::int64_t kMaxSlices = 4096;
// Leaves kernels room to count past a panel's edge in 32 bits.
constexpr std::int64_t kLargestPanel = std::int64_t{1} << 30;

Prepass prepass_for(const KernelSpec& spec, const Operand& operand) {
  if (spec.family == Family::simt) return Prepass::none;
  if (spec.format == Format::split) return Prepass::split;
  if (operand.major == Major::mn && !takes_mn_major(spec)) return Prepass::transpose;
  return suits_copy_engine(operand, input_of(spec.format)) ? Prepass::none : Prepass::align;
}

// Rounding errors grow with the length of a running sum, so a very long k is sliced for accuracy's
// sake. This also keeps a split row's doubled length within 32 bits.
std::int64_t fewest_slices(const KernelSpec& spec, const Problem& problem) {
  constexpr std::int64_t kLongestSplitSlice = 16384;
  return spec.format == Format::split
             ? std::min(ceil_div(problem.k, kLongestSplitSlice), kMaxSlices)
             : 1;
}

std::int64_t count_tiles(const KernelSpec& spec, const Extent& size) {
  return ceil_div(size.m, spec.tile_m) * ceil_div(size.n, spec.tile_n) * size.batch;
}

// Halves the panel along its longest side. Returns false when it is down to one tile.
bool shrink(Extent& panel, const KernelSpec& spec) {
  if (panel.batch > 1) {
    panel.batch = ceil_div(panel.batch, 2);
  } else if (panel.m > spec.tile_m && (panel.m >= panel.n || panel.n <= spec.tile_n)) {
    panel.m = round_up(ceil_div(panel.m, 2), spec.tile_m);
  } else if (panel.n > spec.tile_n) {
    panel.n = round_up(ceil_div(panel.n, 2), spec.tile_n);
  } else {
    return false;
  }
  return true;
}

// A pair of blocks needs two rows of tiles, and an odd row out wastes a block.
int cluster_for(const KernelSpec& spec, const Extent& panel) {
  if (std::getenv("FG_NOCLUSTER")) return 1;
  const std::int64_t rows = ceil_div(panel.m, spec.tile_m);
  const bool pays = spec.family == Family::wgmma && spec.tile_n >= 128;
  return pays && (rows % 2 == 0 || rows > 32) ? 2 : 1;
}

std::optional<Plan> plan_with(const KernelSpec& spec, std::int64_t slices, const Problem& problem,
                              const DeviceInfo& device, std::size_t workspace_limit) {
  Plan plan{.kernel = &spec,
            .prepass_a = prepass_for(spec, problem.a),
            .prepass_b = prepass_for(spec, problem.b),
            .k_per_slice = round_up(ceil_div(problem.k, slices), spec.tile_k),
            .panel = {problem.batch, problem.m, problem.n}};
  plan.slices = ceil_div(problem.k, plan.k_per_slice);

  Problem panel = problem;
  while (true) {
    plan.workspace_bytes = lay_out_workspace(panel, plan).bytes;
    const bool fits_grid =
        std::max({panel.m, panel.n, count_tiles(spec, plan.panel) * plan.slices}) <= kLargestPanel;
    if (plan.workspace_bytes <= workspace_limit && fits_grid) break;
    if (!shrink(plan.panel, spec)) return std::nullopt;
    panel = problem.part({}, plan.panel);
  }
  plan.cluster = cluster_for(spec, plan.panel);
  const std::int64_t panels = ceil_div(problem.batch, plan.panel.batch) *
                              ceil_div(problem.m, plan.panel.m) * ceil_div(problem.n, plan.panel.n);
  plan.microseconds = static_cast<double>(panels) * modelled_microseconds(panel, plan, device);
  return plan;
}

void keep_cheaper(std::optional<Plan>& best, const std::optional<Plan>& other) {
  if (other && (!best || other->microseconds < best->microseconds)) best = other;
}

std::optional<Plan> best_plan_with(const KernelSpec& spec, const Problem& problem,
                                   const DeviceInfo& device, const PlanRequest& request) {
  // A split row has twice k halves, and kernels count them in 32 bits.
  if (spec.format == Format::split && problem.k > kMaxSize / 4) return std::nullopt;
  const std::int64_t fewest = fewest_slices(spec, problem);
  const auto sliced = [&](std::int64_t slices) {
    return plan_with(spec, std::clamp(slices, fewest, kMaxSlices), problem, device,
                     request.workspace_limit);
  };
  if (request.slices != 0) {
    if (std::optional<Plan> plan = sliced(request.slices)) return plan;
  }

  std::optional<Plan> best = sliced(fewest);
  // Slicing pays only when it fills idle multiprocessors, so try the counts that just fill waves.
  const std::int64_t tiles = count_tiles(spec, {problem.batch, problem.m, problem.n});
  const std::int64_t most = problem.k / (2 * std::int64_t{spec.tile_k});
  std::int64_t tried = fewest;
  for (const int half_waves : {1, 2, 4, 6, 8}) {
    const std::int64_t slices = std::min(device.multiprocessors * half_waves / (2 * tiles), most);
    if (slices <= tried) continue;
    keep_cheaper(best, sliced(slices));
    tried = slices;
  }
  return best;
}

std::optional<Plan> best_plan(const Problem& problem, const DeviceInfo& device,
                              const PlanRequest& request, const KernelFilter& filter) {
  std::optional<Plan> best;
  for (const KernelSpec& spec : kCatalog) {
    if (filter.admits(spec) && serves(spec, problem) && runs_on(spec, device)) {
      keep_cheaper(best, best_plan_with(spec, problem, device, request));
    }
  }
  return best;
}

}  // namespace

Plan make_plan(const Problem& problem, const DeviceInfo& device, const PlanRequest& request) {
  std::optional<Plan> plan = best_plan(problem, device, request, request.filter);
  if (!plan) plan = best_plan(problem, device, request, {});
  if (!plan) {
    throw Error(FASTGEMM_NOT_SUPPORTED,
                "no kernel runs on " + device.name + " (sm_" + std::to_string(device.sm) + ")");
  }
  return *plan;
}

}  // namespace fastgemm
