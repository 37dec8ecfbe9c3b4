#include "schemes/native/kernel_scheme.h"

#include <algorithm>

#include "core/call.h"
#include "core/integer.h"
#include "schemes/native/cost_model.h"
#include "schemes/native/layout.h"
#include "schemes/native/tuning.h"
#include "schemes/schemes.h"

namespace fastgemm {
namespace {

constexpr std::int64_t kMaxSlices = 4096;
// Leaves kernels room to count past a part's edge in 32 bits.
constexpr std::int64_t kLargestPart = std::int64_t{1} << 30;

std::int64_t count_tiles(const Plan& plan, const Extent& size) {
  return ceil_div(plan.swapped ? size.n : size.m, plan.kernel->tile_m) *
         ceil_div(plan.swapped ? size.m : size.n, plan.kernel->tile_n) * size.batch;
}

// Where a GPU has mma.sync, WMMA drives the same tensor cores, and never better. The one-warp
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

Plan with_slices(Plan plan, std::int64_t slices, const Problem& problem, const DeviceInfo& device) {
  const KernelSpec& spec = *plan.kernel;
  plan.k_per_slice = round_up(ceil_div(problem.k, slices), spec.tile_k);
  plan.slices = ceil_div(problem.k, plan.k_per_slice);
  static const bool kNoClusters = std::getenv("NO_CLUSTER") != nullptr;  // TEMP
  if (!kNoClusters && plan.slices > 1 && device.sm90_features && problem.k <= kLargestPart &&
      plan.slices <= std::min(most_cluster_slices(spec), device.largest_cluster)) {
    plan.cluster_slices = {static_cast<int>(plan.slices), static_cast<int>(plan.k_per_slice)};
    plan.slices = 1;
    plan.k_per_slice = round_up(problem.k, spec.tile_k);
  }
  return plan;
}

// Appends the plan with each number of slices that is worth weighing, or with the one asked for.
void propose_slices(const Plan& plan, std::int64_t fewest, std::int64_t wanted,
                    const Problem& problem, const DeviceInfo& device, std::vector<Plan>& plans) {
  const KernelSpec& spec = *plan.kernel;
  const std::int64_t limit = problem.a.type == Element::c32 ? 1 : kMaxSlices;
  const auto add = [&](std::int64_t slices) {
    plans.push_back(with_slices(plan, std::min(slices, limit), problem, device));
  };
  add(std::max(fewest, wanted));
  if (wanted != 0) return;
  // Slicing pays only when it fills idle multiprocessors, so try the counts that just fill waves.
  const std::int64_t tiles = problem.triangle == Triangle::none
                                 ? count_tiles(plan, problem.size())
                                 : count_tiles_in_triangle(problem, spec, 1);
  const std::int64_t most = std::min(limit, problem.k / (2 * std::int64_t{spec.tile_k}));
  for (int slices = 2; slices <= most_cluster_slices(spec); slices += slices < 4 ? 1 : 2) {
    const bool fits =
        tiles * slices <= device.multiprocessors * (spec.style == Style::thin ? 8 : 2);
    if (fits && slices > fewest && slices <= most) add(fewest = slices);
  }
  for (const int half_waves : {1, 2, 4, 6, 8, 16, 32}) {
    if (half_waves == 32 && spec.style != Style::deep) break;
    const std::int64_t slices =
        std::min(std::int64_t{device.multiprocessors} * half_waves / 2 / tiles, most);
    if (slices > fewest) add(fewest = slices);
  }
}

class Native final : public KernelScheme {
  bool takes(const KernelSpec& spec, const Problem& /*problem*/,
             bool /*is_forced*/) const override {
    return count_pieces(spec.format) == 1;
  }
};

constexpr Native kNative;

}  // namespace

constinit const Scheme* const schemes::native::scheme = &kNative;

Prepass KernelScheme::prepass_for(const KernelSpec& spec, const Operand& operand,
                                  bool first) const {
  if (spec.family == Family::simt || spec.style == Style::thin || spec.style == Style::staged ||
      part_of(operand.type) == Element::f64)
    return Prepass::none;
  if (operand.major == Major::mn && !(first ? takes_mn_major_a(spec) : takes_mn_major_b(spec)))
    return Prepass::transpose;
  return suits_async_copy(operand) ? Prepass::none : Prepass::align;
}

std::int64_t KernelScheme::longest_slice(const KernelSpec& spec) const {
  if (spec.style == Style::staged) return kLargestPart;  // it counts past the end
  if (spec.format != Format::f32) return kMaxSize;
  if (spec.style == Style::plain) return 1024;
  if (spec.style == Style::deep) return 65536;
  return spec.style == Style::thin ? 8192 : kMaxSize;
}

std::size_t KernelScheme::bytes_of_part(const Problem& part, const Plan& plan) const {
  return lay_out_kernel(part, plan).arena.used();
}

// Gives the favoured place to the operand whose pre-pass would cost more, or else to the larger.
bool KernelScheme::should_swap(const KernelSpec& spec, const Problem& problem) const {
  if (!favours_a(spec.style)) return false;
  const auto spared = [&](const Operand& operand, std::int64_t rows) {
    const bool gains = prepass_for(spec, operand, true) == Prepass::none &&
                       prepass_for(spec, operand, false) != Prepass::none;
    return std::pair(gains ? rows * problem.copies_of(operand) : 0, rows);
  };
  // A tile that is mostly empty costs more than a small operand's pre-pass.
  if (std::min(problem.m, problem.n) < spec.tile_m) return problem.n > problem.m;
  return spared(problem.b, problem.n) > spared(problem.a, problem.m);
}

void KernelScheme::propose(const Problem& problem, const GpuProfile& gpu,
                           const PlanRequest& request, std::vector<Plan>& plans) const {
  // The FP64 kernels fuse nothing, and only match cuBLAS.
  if (part_of(problem.a.type) == Element::f64 && (problem.fusion.any() || request.must_beat_cublas))
    return;
  const bool is_forced = request.filter.restricts();
  for (const KernelSpec& spec : kCatalog) {
    if (input_of(spec.format) != problem.a.type || !takes(spec, problem, is_forced) ||
        !request.filter.admits(spec) || !serves(spec, problem) || !runs_on(spec, gpu.info) ||
        (!is_forced && is_outdone(spec, problem, gpu.info))) {
      continue;
    }
    const bool swapped = should_swap(spec, problem);
    // A transposed C is stored without TMA, which the model does not see and a short k cannot hide.
    const bool stores_slowly = swapped && spec.style == Style::direct && problem.k <= 256 &&
                               std::min(problem.m, problem.n) > 512;
    if (stores_slowly && !is_forced) continue;
    const Plan plan{
        .schemes = {{{this}}},
        .kernel = &spec,
        .swapped = swapped,
        .prepass_a = prepass_for(spec, problem.a, !swapped),
        .prepass_b = prepass_for(spec, problem.b, swapped),
        .whole_tiles = problem.batch * ceil_div(problem.m, 128) * ceil_div(problem.n, 128),
        .handicap = handicap_for(problem),
        .part_size = problem.size(),
        .has_square_parts = problem.triangle != Triangle::none};
    propose_slices(plan, ceil_div(problem.k, longest_slice(spec)), request.slices, problem,
                   gpu.info, plans);
  }
}

std::optional<std::size_t> KernelScheme::workspace_bytes(const Problem& problem,
                                                         const Plan& plan) const {
  const Problem part = problem.part({}, plan.part_size);
  if (std::max({part.m, part.n, count_tiles(plan, plan.part_size) * plan.all_slices()}) >
      kLargestPart)
    return std::nullopt;
  return bytes_of_part(part, plan);
}

Estimate KernelScheme::estimate(const Problem& problem, const Plan& plan,
                                const GpuProfile& gpu) const {
  Plan tuned = plan;
  tuned.tuning = tune(first_part(problem, plan), plan, gpu.info);
  return estimate_parts(problem, plan, [&](const Problem& part) {
    return Estimate{modelled_time(part, tuned, gpu).in_all(), tuned.tuning};
  });
}

}  // namespace fastgemm
