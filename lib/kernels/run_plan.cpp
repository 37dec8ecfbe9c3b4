#include "kernels/run_plan.h"

#include <utility>

#include "kernels/kernels.h"

namespace fastgemm {
namespace {

using Launcher = void (*)(const KernelSpec&, const Queue&, const GemmArgs&);

template <std::size_t... kRows>
constexpr auto make_launchers(std::index_sequence<kRows...> /*rows*/) {
  return std::array<Launcher, kCatalog.size()>{
      &Launchers<kCatalog[kRows].family>::template run<kCatalog[kRows].format,
                                                       kCatalog[kRows].style>...};
}

void launch_spec(const KernelSpec& spec, const Queue& queue, const GemmArgs& args) {
  static constexpr auto kLaunchers = make_launchers(std::make_index_sequence<kCatalog.size()>());
  kLaunchers[row_of(spec)](spec, queue, args);
}

Epilogue make_epilogue(const Problem& problem) {
  Fusion fusion = problem.fusion;
  if (fusion.addend.data == nullptr) fusion.addend = problem.c;
  const bool is_masked = problem.triangle != Triangle::none;
  const int run_bytes = std::min(4 * size_of(problem.c.type), 16);
  return {.c = problem.c,
          .m = static_cast<int>(problem.m),
          .n = static_cast<int>(problem.n),
          .transform = {problem.alpha, problem.beta},
          .alpha = problem.alpha,
          .beta = problem.beta,
          .aligned = !is_masked && lines_aligned(problem.c, run_bytes) &&
                     lines_aligned(fusion.addend, run_bytes),
          .is_fused = is_masked || problem.fusion.any() || problem.c.has_pointers,
          .triangle = problem.triangle,
          .fusion = fusion};
}

class PartRun {
 public:
  PartRun(const Problem& part, const Plan& plan, void* workspace, const Queue& queue)
      : part_(part),
        plan_(plan),
        workspace_(static_cast<std::byte*>(workspace)),
        layout_(lay_out_workspace(part, plan)),
        queue_(queue) {}

  void run() const {
    const bool is_f16x3 = plan_.kernel->format == Format::f16x3;
    const Epilogue result = make_epilogue(part_);
    const Output partial_sums = matrix(layout_.partial_sums, sum_of(part_.c.type));
    GemmArgs original = gemm_args(
        plan_.slices > 1 ? make_epilogue({.m = part_.m, .n = part_.n, .c = partial_sums}) : result);
    const auto repair = plan_.kernel->family == Family::wgmma ? launch_repair<Family::wgmma>
                                                              : launch_repair<Family::mma>;
    if (is_f16x3) {
      original.guard = guard();
      // Once the main kernel is queued, C is lost to anyone else.
      Queue loading = queue_;
      loading.only_loads = true;
      repair(loading, original, repair_space());
    }
    launch_spec(*plan_.kernel, queue_, oriented(after_prepasses(original)));
    if (is_f16x3) repair(queue_, original, repair_space());
    if (plan_.slices > 1)
      launch_reduce(queue_, {partial_sums, original.slices, original.batch, result});
  }

 private:
  Output matrix(const Region& region, Element type) const {
    return {workspace_ + region.offset, region.ld, region.batch_stride, type};
  }

  GemmArgs gemm_args(const Epilogue& out) const {
    return {.a = part_.a,
            .b = part_.b,
            .out = out,
            .m = out.m,
            .n = out.n,
            .k = static_cast<int>(part_.k),
            .batch = static_cast<int>(part_.batch),
            .slices = static_cast<int>(plan_.slices),
            .k_per_slice = plan_.k_per_slice,
            .tuning = plan_.tuning};
  }

  template <class T>
  T* in_workspace(const Region& region) const {
    return reinterpret_cast<T*>(workspace_ + region.offset);
  }

  Guard guard() const {
    const auto summaries = [&](const Region& region, Prepass prepass) {
      return prepass == Prepass::split
                 ? Summaries{in_workspace<RowSummary>(region), region.ld, region.batch_stride}
                 : Summaries{};
    };
    return {.a = summaries(layout_.summaries_a, plan_.prepass_a),
            .b = summaries(layout_.summaries_b, plan_.prepass_b),
            .unsplit_a = part_.a,
            .unsplit_b = part_.b,
            .marks = {in_workspace<std::uint32_t>(layout_.marks), layout_.marks.ld,
                      layout_.marks.batch_stride, &repair_space().counters->any_marks},
            .tolerances = tolerances_for(part_.k),
            .checks = plan_.guarded,
            .chooses = plan_.guarded && plan_.chooses_format};
  }

  RepairSpace repair_space() const {
    return {.counters = in_workspace<RepairCounters>(layout_.repair_counters),
            .counts = in_workspace<int>(layout_.repair_counts),
            .masks = in_workspace<std::uint32_t>(layout_.repair_masks),
            .lists = in_workspace<int>(layout_.repair_lists),
            .jobs = in_workspace<RepairJob>(layout_.repair_jobs),
            .panels = in_workspace<RepairJob>(layout_.repair_panels),
            .scratch = reinterpret_cast<float*>(workspace_),
            .scratch_floats = static_cast<std::int64_t>(layout_.operand_bytes / sizeof(float))};
  }

  // Queues the pre-passes, and points the operands at their results.
  GemmArgs after_prepasses(GemmArgs args) const {
    const auto prepare = [&](Operand& operand, int rows, Prepass prepass, const Region& region) {
      if (prepass == Prepass::none) return RepackArgs{};
      const RepackArgs job{
          prepass, operand, matrix(region, prepass == Prepass::split ? Element::f16 : operand.type),
          rows,    args.k,  static_cast<int>(part_.copies_of(operand))};
      operand = {job.to.data, job.to.ld, job.to.batch_stride,
                 prepass == Prepass::align ? operand.major : Major::k, job.to.type};
      return job;
    };
    const RepackArgs a = prepare(args.a, args.m, plan_.prepass_a, layout_.a);
    const RepackArgs b = prepare(args.b, args.n, plan_.prepass_b, layout_.b);
    const auto to_split = [](const RepackArgs& job) {
      return job.prepass == Prepass::split ? job : RepackArgs{};
    };
    const auto to_repack = [](const RepackArgs& job) {
      return job.prepass == Prepass::split ? RepackArgs{} : job;
    };
    launch_repack(queue_, to_repack(a), to_repack(b));
    if (plan_.kernel->format == Format::f16x3) {
      launch_split(queue_, to_split(a), to_split(b), args,
                   {workspace_ + layout_.marks.offset, workspace_ + layout_.bytes});
    }
    return args;
  }

  GemmArgs oriented(GemmArgs args) const {
    args.swapped = plan_.swapped;
    if (args.swapped) {
      std::swap(args.a, args.b);
      std::swap(args.m, args.n);
      std::swap(args.guard.a, args.guard.b);
      std::swap(args.guard.unsplit_a, args.guard.unsplit_b);
    }
    return args;
  }

  const Problem& part_;
  const Plan& plan_;
  std::byte* workspace_;
  WorkspaceLayout layout_;
  const Queue& queue_;
};

// A triangle's parts are squares. Those on the diagonal keep the mask.
void run_real_parts(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  if (problem.triangle == Triangle::none) {
    return for_each_part(problem, plan.part_size,
                         [&](const Problem& part) { PartRun(part, plan, workspace, queue).run(); });
  }
  for (std::int64_t row = 0; row < problem.m; row += plan.part_size.m) {
    for (std::int64_t col = 0; col < problem.n; col += plan.part_size.n) {
      Problem part = problem.part({0, row, col}, plan.part_size);
      if (row == col) part.triangle = problem.triangle;
      if (is_inside(problem.triangle, row, col)) PartRun(part, plan, workspace, queue).run();
    }
  }
}

void run_as_real_product(const Problem& part, const Plan& plan, void* workspace,
                         const Queue& queue) {
  const RealProduct real = as_real_product(part, plan.form, workspace);
  const auto rewrite = [&](Rewrite how, const Operand& from, const Operand& to, std::int64_t rows,
                           const Operand& other) {
    if (how == Rewrite::none) return;
    launch_rewrite(queue, {how,
                           from,
                           {const_cast<void*>(to.data), to.ld, to.batch_stride, to.type},
                           rows,
                           part.k,
                           part.copies_of(from),
                           other.conjugate});
  };
  rewrite(real.of_a, part.a, real.problem.a, part.m, part.b);
  rewrite(real.of_b, part.b, real.problem.b, part.n, part.a);
  run_real_parts(real.problem, plan, static_cast<std::byte*>(workspace) + real.workspace_bytes,
                 queue);
  if (!real.needs_combining) return;
  launch_combine(queue, {plan.form, real.problem.c, part.batch, part.a.conjugate, part.b.conjugate,
                         make_epilogue(part)});
}

}  // namespace

void run_plan(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  if (plan.form == ComplexForm::none) return run_real_parts(problem, plan, workspace, queue);
  for_each_part(problem, plan.complex_part_size,
                [&](const Problem& part) { run_as_real_product(part, plan, workspace, queue); });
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

int judge_on_device(const Problem& problem, const Output& theirs, CardVerdict* verdicts,
                    const Queue& queue) {
  const auto least = static_cast<float>(magnitude_of(problem.a.type, 0x1p-149));
  const int parts = count_parts(problem.a.type);
  Epilogue out = make_epilogue(problem);
  out.n *= parts;
  return launch_judge(queue, {problem.a, problem.b, out, theirs, parts * problem.k, problem.batch,
                              least, DifferenceJudge(problem), verdicts});
}

}  // namespace fastgemm
