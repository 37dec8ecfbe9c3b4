#include "schemes/native/kernel_scheme.h"

#include <algorithm>
#include <span>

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

// For each type of input: the runs of rows that differ only in their tiles, and then empty ones.
using Rows = std::span<const KernelSpec>;
constexpr auto kRowsOfType = [] {
  std::array<std::array<Rows, 20>, kElements.size()> all{};
  for (Rows rest = kCatalog; !rest.empty();) {
    const auto is_alike = [&](const KernelSpec& spec) {
      return have_same_loop(spec, rest[0]) && spec.format == rest[0].format;
    };
    const Rows run(rest.begin(), std::ranges::find_if_not(rest, is_alike));
    *std::ranges::find_if(all[static_cast<std::size_t>(input_of(run[0].format))], &Rows::empty) =
        run;
    rest = rest.subspan(run.size());
  }
  return all;
}();

// Where a GPU has mma.sync, WMMA drives the same tensor cores, and never better. The one-warp
// kernels are for tiny matrices, and a long k would make their running sums long.
bool is_outdone(const KernelSpec& spec, const Problem& problem, const DeviceInfo& device) {
  if (spec.style == Style::plain && spec.warps_m == 1) return problem.k > 128;
  // A dot kernel spreads its threads over the long side: its lanes, or if that is K-major its
  // warps.
  const bool by_k = problem.a.major == Major::k && problem.b.major == Major::k;
  if (spec.style == Style::dot) return std::max(problem.m, problem.n) < (by_k ? 16 : 4);
  // A deep kernel reads two values of each line of an MN-major operand.
  if (spec.style == Style::deep)
    return (problem.a.major == Major::mn && problem.m > 16) ||
           (problem.b.major == Major::mn && problem.n > 16);
  // Over a long k, a thin kernel has more of a skinny product's loads in flight.
  if (spec.style == Style::staged) return std::min(problem.m, problem.n) <= 32 && problem.k > 1024;
  return spec.family == Family::wmma && device.sm >= 80;
}

// A cluster's blocks must lie in one group of multiprocessors, which leaves some of those idle.
// Clusters that ran in several waves would wait for their slowest block in each.
std::int64_t most_slices_in_cluster(const KernelSpec& spec, std::int64_t tiles,
                                    const Problem& problem, const DeviceInfo& device) {
  const int most = std::min(most_cluster_slices(spec), device.largest_cluster);
  if (most == 1 || !device.sm90_features || problem.k > kLargestPart) return 1;
  const std::int64_t places = device.multiprocessors * resident_blocks(spec, device);
  return std::clamp<std::int64_t>(places * 8 / 9 / tiles, places >= 2 * tiles ? 2 : 1, most);
}

// Calls `body` with each number of slices that is worth weighing, or with the one asked for,
// until it returns false.
template <class Body>
void for_each_slicing(const Plan& plan, std::int64_t fewest, std::int64_t wanted,
                      const Problem& problem, const DeviceInfo& device, Body body) {
  const KernelSpec& spec = *plan.kernel;
  const std::int64_t limit = problem.a.type == Element::c32 ? 1 : kMaxSlices;
  const std::int64_t tiles = count_tiles(problem, spec, plan.swapped, 1);
  const std::int64_t in_cluster = most_slices_in_cluster(spec, tiles, problem, device);
  const std::int64_t steps = ceil_div(problem.k, spec.tile_k);
  const auto slice_into = [&](std::int64_t asked) {
    const std::int64_t steps_each = ceil_div(steps, std::min(asked, limit));
    const std::int64_t count = ceil_div(steps, steps_each);
    return body(Slices{count, steps_each * spec.tile_k, count > 1 && count <= in_cluster});
  };
  if (!slice_into(std::max(fewest, wanted)) || wanted != 0) return;
  const auto slice_if_more = [&](std::int64_t count) {
    if (count <= fewest) return true;
    fewest = count;
    return slice_into(count);
  };
  const std::int64_t most = std::min(limit, problem.k / (2 * std::int64_t{spec.tile_k}));
  for (const int count : {2, 3, 4}) {
    if (count <= std::min(most, in_cluster) && !slice_if_more(count)) return;
  }
  // Slicing pays only when it fills idle multiprocessors, so try the counts that just fill waves.
  for (const int half_waves : {1, 2, 4, 6, 8, 16, 32}) {
    if (half_waves == 32 && spec.style != Style::deep) break;
    const std::int64_t count =
        std::min(std::int64_t{device.multiprocessors} * half_waves / 2 / tiles, most);
    if (!slice_if_more(count)) return;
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
                           const PlanRequest& request, const Proposals& plans) const {
  // The FP64 kernels fuse nothing, and only match cuBLAS.
  if (part_of(problem.a.type) == Element::f64 && (problem.fusion.any() || request.must_beat_cublas))
    return;
  const bool is_forced = request.filter.restricts();
  const double handicap = handicap_for(problem);
  const ProblemModel of_problem(problem, gpu);
  Plan plan{.schemes = {{{this}}},
            .whole_tiles = problem.batch * ceil_div(problem.m, 128) * ceil_div(problem.n, 128),
            .handicap = handicap,
            .part_size = problem.size(),
            .has_square_parts = problem.triangle != Triangle::none};
  const auto set_kernel = [&](const KernelSpec& spec) {
    plan.kernel = &spec;
    plan.swapped = should_swap(spec, problem);
    plan.prepass_a = prepass_for(spec, problem.a, !plan.swapped);
    plan.prepass_b = prepass_for(spec, problem.b, plan.swapped);
  };

  // The kernels that could be fastest go first, so that their plans rule the others out.
  struct Candidate {
    double least_microseconds;
    const KernelSpec* spec;
  };
  std::array<Candidate, kCatalog.size()> kernels;
  auto end = kernels.begin();
  for (const Rows& rows : kRowsOfType[static_cast<std::size_t>(problem.a.type)]) {
    if (rows.empty()) break;
    if (!takes(rows[0], problem, is_forced) || !serves(rows[0], problem) ||
        !plans.could_win(of_problem.least_microseconds(rows[0]), handicap))
      continue;
    for (const KernelSpec& spec : rows) {
      if (!request.filter.admits(spec) || !runs_on(spec, gpu.info) ||
          (!is_forced && is_outdone(spec, problem, gpu.info)))
        continue;
      set_kernel(spec);
      // A transposed C is stored without TMA, which the model does not see and a short k cannot
      // hide.
      const bool stores_slowly = plan.swapped && spec.style == Style::direct && problem.k <= 256 &&
                                 std::min(problem.m, problem.n) > 512;
      if (is_forced || !stores_slowly)
        *end++ = {KernelModel(of_problem, plan).least_microseconds(), &spec};
    }
  }
  std::ranges::sort(kernels.begin(), end, {}, &Candidate::least_microseconds);
  for (const Candidate& candidate : std::span(kernels.begin(), end)) {
    const double least = candidate.least_microseconds;
    const KernelSpec* const spec = candidate.spec;
    if (!plans.could_win(least, handicap)) break;
    set_kernel(*spec);
    const KernelModel model(of_problem, plan);
    const auto propose_if_fast = [&](const Slices& slices) {
      if (plans.could_win(model.time(slices).in_all(), handicap)) {
        Plan sliced = plan;
        sliced.slices = slices;
        plans.add(sliced);
      }
      return plans.could_win(least, handicap);
    };
    for_each_slicing(plan, ceil_div(problem.k, longest_slice(*spec)), request.slices, problem,
                     gpu.info, propose_if_fast);
  }
}

std::optional<std::size_t> KernelScheme::workspace_bytes(const Problem& problem,
                                                         const Plan& plan) const {
  const Problem part = problem.part({}, plan.part_size);
  if (std::max(
          {part.m, part.n, count_tiles(part, *plan.kernel, plan.swapped, 1) * plan.slices.count}) >
      kLargestPart)
    return std::nullopt;
  return bytes_of_part(part, plan);
}

Estimate KernelScheme::estimate(const Problem& problem, const Plan& plan,
                                const GpuProfile& gpu) const {
  return estimate_parts(problem, plan, [&](const Problem& part) {
    const ProblemModel model(part, gpu);
    return Estimate{KernelModel(model, plan).time(plan.slices).in_all(),
                    tune(part, plan, gpu.info)};
  });
}

}  // namespace fastgemm
