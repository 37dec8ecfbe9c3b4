#include "plan/planner.h"

#include <algorithm>
#include <optional>

#include "core/call.h"
#include "core/error.h"
#include "core/integer.h"
#include "plan/complex_form.h"
#include "plan/cost_model.h"
#include "plan/cublas_model.h"
#include "plan/tuning.h"
#include "plan/workspace.h"

namespace fastgemm {
namespace {

constexpr std::int64_t kMaxSlices = 4096;
// Leaves kernels room to count past a part's edge in 32 bits.
constexpr std::int64_t kLargestPart = std::int64_t{1} << 30;

bool has_pointers(const Problem& problem) {
  return problem.a.has_pointers || problem.b.has_pointers || problem.c.has_pointers;
}

// `first` is the operand that the kernel takes for its A.
Prepass prepass_for(const KernelSpec& spec, const Operand& operand, bool first) {
  if (spec.family == Family::simt || spec.style == Style::thin || spec.style == Style::staged ||
      spec.format == Format::bf16x6)
    return Prepass::none;
  if (spec.format == Format::f16x3 && (!first || spec.style != Style::direct))
    return Prepass::split;
  if (operand.major == Major::mn && !(first ? takes_mn_major_a(spec) : takes_mn_major_b(spec))) {
    return Prepass::transpose;
  }
  return suits_async_copy(operand) ? Prepass::none : Prepass::align;
}

// Gives the favoured place to the operand whose pre-pass would cost more, or else to the larger.
bool should_swap(const KernelSpec& spec, const Problem& problem) {
  if (!favours_a(spec.style)) return spec.style == Style::swapped;
  const auto spared = [&](const Operand& operand, std::int64_t rows) {
    const bool gains = prepass_for(spec, operand, true) == Prepass::none &&
                       prepass_for(spec, operand, false) != Prepass::none;
    return std::pair(gains ? rows * problem.copies_of(operand) : 0, rows);
  };
  // A tile that is mostly empty costs more than a small operand's pre-pass.
  if (std::min(problem.m, problem.n) < spec.tile_m) return problem.n > problem.m;
  return spared(problem.b, problem.n) > spared(problem.a, problem.m);
}

// Rounding errors grow with the length of a running sum. The mma.sync f16x3 kernel and some FMA
// kernels cannot shorten that of their totals. So a very long k is sliced for accuracy's sake.
std::int64_t fewest_slices(const KernelSpec& spec, const Problem& problem) {
  const auto no_longer_than = [&](std::int64_t slice) {
    return std::min(ceil_div(problem.k, slice), kMaxSlices);
  };
  if (spec.family == Family::mma && spec.format == Format::f16x3) return no_longer_than(16384);
  if (spec.format == Format::bf16x6 && spec.style != Style::tiled)
    return no_longer_than(spec.family == Family::mma && spec.style == Style::staged ? 2048 : 8192);
  if (spec.style == Style::staged) return no_longer_than(kLargestPart);  // it counts past the end
  if (spec.format != Format::f32) return 1;
  if (spec.style == Style::plain) return no_longer_than(1024);
  if (spec.style == Style::deep) return no_longer_than(65536);
  return spec.style == Style::thin ? no_longer_than(8192) : 1;
}

std::int64_t count_tiles(const KernelSpec& spec, bool swapped, const Extent& size) {
  return ceil_div(swapped ? size.n : size.m, spec.tile_m) *
         ceil_div(swapped ? size.m : size.n, spec.tile_n) * size.batch;
}

// Halves the part's batch, or else this side. Returns false when it is as small as pays.
bool shrink(Extent& part, std::int64_t& side, const Problem& problem) {
  constexpr int kGrain = 128;
  if (part.batch > 1) {
    part.batch = ceil_div(part.batch, 2);
  } else if (side > kGrain && !has_pointers(problem)) {
    side = round_up(ceil_div(side, 2), kGrain);
    if (problem.triangle != Triangle::none) part.m = part.n = side;
  } else {
    return false;
  }
  return true;
}

std::int64_t& longer_side(Extent& part) { return part.m >= part.n ? part.m : part.n; }

double count_parts(const Problem& problem, const Extent& size) {
  const auto down = static_cast<double>(ceil_div(problem.m, size.m));
  if (problem.triangle != Triangle::none) return down * (down + 1) / 2;
  return down *
         static_cast<double>(ceil_div(problem.batch, size.batch) * ceil_div(problem.n, size.n));
}

// The FP64 kernels pass over the tiles outside a triangle. For the others it is cut into squares.
Extent first_part_size(const KernelSpec& spec, const Problem& problem) {
  constexpr std::int64_t kLeastSide = 2048;
  Extent size = problem.size();
  if (problem.triangle == Triangle::none || spec.format == Format::f64) return size;
  for (int cuts = 0; cuts < 2 && size.m >= 2 * kLeastSide; ++cuts) shrink(size, size.m, problem);
  return size;
}

std::optional<Plan> plan_with(const KernelSpec& spec, std::int64_t slices, const Problem& problem,
                              const CardProfile& card, std::size_t workspace_limit) {
  const bool swapped = should_swap(spec, problem);
  Plan plan{.kernel = &spec,
            .swapped = swapped,
            .prepass_a = prepass_for(spec, problem.a, !swapped),
            .prepass_b = prepass_for(spec, problem.b, swapped),
            .k_per_slice = round_up(ceil_div(problem.k, slices), spec.tile_k),
            .part_size = first_part_size(spec, problem)};
  plan.slices = ceil_div(problem.k, plan.k_per_slice);

  Problem part = problem.part({}, plan.part_size);
  while (true) {
    plan.workspace_bytes = lay_out_workspace(part, plan).bytes;
    const bool fits_grid =
        std::max({part.m, part.n, count_tiles(spec, swapped, plan.part_size) * plan.slices}) <=
        kLargestPart;
    if (plan.workspace_bytes <= workspace_limit && fits_grid) break;
    if (!shrink(plan.part_size, longer_side(plan.part_size), problem)) return std::nullopt;
    part = problem.part({}, plan.part_size);
  }
  plan.tuning = tune(part, plan, card.info);
  plan.microseconds =
      count_parts(problem, plan.part_size) * modelled_time(part, plan, card).in_all();
  // Looking at its rows delays the first tile by half a microsecond.
  constexpr double kLeastMicrosecondsToChoose = 80;
  plan.chooses_format = plan.microseconds >= kLeastMicrosecondsToChoose;
  return plan;
}

void keep_cheaper(std::optional<Plan>& best, const std::optional<Plan>& other) {
  if (other && (!best || other->microseconds < best->microseconds)) best = other;
}

std::optional<Plan> best_plan_with(const KernelSpec& spec, const Problem& problem,
                                   const CardProfile& card, const PlanRequest& request) {
  // A split row has twice k halves, and kernels count them in 32 bits.
  if (spec.format == Format::f16x3 && problem.k > kMaxSize / 4) return std::nullopt;
  const std::int64_t fewest = fewest_slices(spec, problem);
  const auto sliced = [&](std::int64_t slices) {
    return plan_with(spec, std::clamp(slices, fewest, is_complex(problem.a.type) ? 1 : kMaxSlices),
                     problem, card, request.workspace_limit);
  };
  if (request.slices != 0) {
    if (std::optional<Plan> plan = sliced(request.slices)) return plan;
  }

  std::optional<Plan> best;
  for (const std::int64_t slices : slice_counts(spec, problem, card.info))
    keep_cheaper(best, sliced(slices));
  return best;
}

// Where a card has mma.sync, WMMA drives the same tensor cores, and never better. The one-warp
// kernels are for tiny matrices, and a long k would make their running sums long.
bool is_outdone(const KernelSpec& spec, const Problem& problem, const DeviceInfo& device) {
  if (spec.style == Style::plain && spec.warps_m == 1) return problem.k > 128;
  // A dot kernel spreads its threads over the long side: its lanes, or if that is K-major its
  // warps.
  const bool by_k = problem.a.major == Major::k && problem.b.major == Major::k;
  if (spec.style == Style::dot) return std::max(problem.m, problem.n) < (by_k ? 16 : 4);
  // Over a long k, a thin kernel has more of a skinny product's loads in flight.
  if (spec.style == Style::staged) return std::min(problem.m, problem.n) <= 32 && problem.k > 1024;
  return spec.family == Family::wmma && device.sm >= 80;
}

// With a short k f16x3 gains little on six BF16 products, less still in a narrow product, and next
// to nothing with a few columns. On data of a wide range, its guard and repair would take several
// times as long as the product.
bool is_risky(const KernelSpec& spec, const Problem& problem) {
  const std::int64_t width = std::min(problem.m, problem.n);
  return spec.format == Format::f16x3 && (width <= 16 || problem.k < (width <= 32 ? 1024 : 128));
}

bool could_lose_to_cublas(const Plan& plan, const Problem& problem, const CardProfile& card) {
  if (plan.kernel->format != Format::f16x3) return false;
  const KernelSpec& repair = kCatalog[first_row_of(plan.kernel->family, Format::bf16x6)];
  const std::optional<Plan> full_range = best_plan_with(repair, problem, card, {});
  return !full_range || microseconds_on_wide_data(problem, plan, full_range->microseconds,
                                                  card.info) > cublas_microseconds(problem, card);
}

// The model is fitted on normal numbers. On real data f16x3 often has some repair to do, which
// shows most in a narrow product with a modest k. So a near tie goes to another format.
double expected_microseconds(const Plan& plan, const Problem& problem) {
  if (plan.kernel->format != Format::f16x3) return plan.microseconds;
  const bool repair_shows = std::min(problem.m, problem.n) <= 64 && problem.k < 2048;
  return plan.microseconds * (repair_shows ? 1.25 : 1.05);
}

std::optional<Plan> best_plan(const Problem& problem, const CardProfile& card,
                              const PlanRequest& request, const KernelFilter& filter) {
  std::optional<Plan> best;
  for (const KernelSpec& spec : kCatalog) {
    if (!filter.restricts() && (is_outdone(spec, problem, card.info) || is_risky(spec, problem)))
      continue;
    if (input_of(spec.format) != problem.a.type) continue;
    if (!filter.admits(spec) || !serves(spec, problem) || !runs_on(spec, card.info)) continue;
    const std::optional<Plan> plan = best_plan_with(spec, problem, card, request);
    if (!plan ||
        (best && expected_microseconds(*best, problem) <= expected_microseconds(*plan, problem)))
      continue;
    if (!request.must_beat_cublas || !could_lose_to_cublas(*plan, problem, card)) best = plan;
  }
  return best;
}

// A complex product in one form, whose passes get at most `share` of the workspace.
std::optional<Plan> plan_in_form(ComplexForm form, double share, const Problem& problem,
                                 const CardProfile& card, PlanRequest request,
                                 const KernelFilter& filter) {
  Extent size = problem.size();
  RealProduct real = as_real_product(problem, form, nullptr);
  while (static_cast<double>(real.workspace_bytes) >
         share * static_cast<double>(request.workspace_limit)) {
    // With no sums aside, only B's copy takes room.
    if (!shrink(size, real.needs_combining ? longer_side(size) : size.n, problem))
      return std::nullopt;
    real = as_real_product(problem.part({}, size), form, nullptr);
  }
  if (std::max({real.problem.m, real.problem.n, real.problem.k}) > kMaxSize) return std::nullopt;
  request.workspace_limit -= real.workspace_bytes;
  std::optional<Plan> plan = best_plan(real.problem, card, request, filter);
  if (!plan) return plan;
  plan->form = form;
  plan->complex_part_size = size;
  plan->workspace_bytes += real.workspace_bytes;
  plan->microseconds =
      count_parts(problem, size) * (plan->microseconds + modelled_passes(real, card));
  return plan;
}

std::optional<Plan> best_plan_in_any_form(const Problem& problem, const CardProfile& card,
                                          const PlanRequest& request, const KernelFilter& filter) {
  std::optional<Plan> best = best_plan(problem, card, request, filter);
  if (!is_complex(problem.a.type)) return best;
  for (const ComplexForm form :
       {ComplexForm::expand_b, ComplexForm::expand_a, ComplexForm::planar}) {
    if (!can_take_form(problem, form)) continue;
    for (const double share : {1.0, 0.5, 0.25}) {
      const std::optional<Plan> plan = plan_in_form(form, share, problem, card, request, filter);
      keep_cheaper(best, plan);
      if (plan && plan->workspace_bytes < request.workspace_limit / 2) break;  // room is no concern
    }
  }
  return best;
}

}  // namespace

std::vector<std::int64_t> slice_counts(const KernelSpec& spec, const Problem& problem,
                                       const DeviceInfo& device) {
  std::vector<std::int64_t> counts{fewest_slices(spec, problem)};
  // Slicing pays only when it fills idle multiprocessors, so try the counts that just fill waves.
  const std::int64_t tiles =
      count_tiles(spec, should_swap(spec, problem), {problem.batch, problem.m, problem.n});
  const std::int64_t most = problem.k / (2 * std::int64_t{spec.tile_k});
  for (const int half_waves : {1, 2, 4, 6, 8, 16, 32}) {
    if (half_waves == 32 && spec.style != Style::deep) break;
    const std::int64_t slices =
        std::min(std::int64_t{device.multiprocessors} * half_waves / 2 / tiles, most);
    if (slices > counts.back()) counts.push_back(slices);
  }
  return counts;
}

std::optional<Plan> make_plan(const Problem& problem, const CardProfile& card,
                              const PlanRequest& request) {
  std::optional<Plan> plan = best_plan_in_any_form(problem, card, request, request.filter);
  if (!plan && request.filter.restricts()) plan = best_plan_in_any_form(problem, card, request, {});
  if (plan && request.must_beat_cublas && !clearly_beats_cublas(plan->microseconds, problem, card))
    return std::nullopt;
  return plan;
}

Plan require_plan(const Problem& problem, const CardProfile& card, const PlanRequest& request) {
  if (const std::optional<Plan> plan = make_plan(problem, card, request)) return *plan;
  throw Error(FASTGEMM_NOT_SUPPORTED, "no kernel runs this product on " + card.info.name + " (sm_" +
                                          std::to_string(card.info.sm) + ")");
}

}  // namespace fastgemm
