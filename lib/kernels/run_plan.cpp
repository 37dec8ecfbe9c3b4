#include "kernels/run_plan.h"

#include <utility>

#include "kernels/kernels.h"

namespace fastgemm {
namespace {

using Launcher = void (*)(const KernelSpec&, const Queue&, const GemmArgs&);

template <std::size_t... kRows>
constexpr auto make_launchers(std::index_sequence<kRows...> /*rows*/) {
  return std::array<Launcher, kCatalog.size()>{
      &Launchers<kCatalog[kRows].family>::template run<kCatalog[kRows].format>...};
}

void launch_spec(const KernelSpec& spec, const Queue& queue, const GemmArgs& args) {
  static constexpr auto kLaunchers = make_launchers(std::make_index_sequence<kCatalog.size()>());
  kLaunchers[static_cast<std::size_t>(&spec - kCatalog.data())](spec, queue, args);
}

Epilogue make_epilogue(const Problem& problem, const Output& c, float alpha, float beta) {
  const int bytes = size_of(c.type);
  return {c,    static_cast<int>(problem.m),       static_cast<int>(problem.n), alpha,
          beta, lines_aligned(c, bytes, 4 * bytes)};
}

class PanelRun {
 public:
  PanelRun(const Problem& panel, const Plan& plan, void* workspace, const Queue& queue)
      : panel_(panel),
        plan_(plan),
        workspace_(static_cast<std::byte*>(workspace)),
        layout_(lay_out_workspace(panel, plan)),
        queue_(queue) {}

  void run() const { plan_.kernel->format == Format::split ? run_split() : run_direct(); }

 private:
  void run_direct() const {
    GemmArgs args = gemm_args();
    args.a = prepare(panel_.a, panel_.m, plan_.prepass_a, layout_.a);
    args.b = prepare(panel_.b, panel_.n, plan_.prepass_b, layout_.b);
    launch_spec(*plan_.kernel, queue_, args);
    if (sliced()) launch_reduce(queue_, reduce_args({}, false));
  }

  void run_split() const {
    const Guard whole = guard();
    Guard idle = whole;
    idle.unscales = false;

    const RepackArgs a = repack_args(panel_.a, panel_.m, matrix(layout_.a, Element::f16));
    const RepackArgs b = repack_args(panel_.b, panel_.n, matrix(layout_.b, Element::f16));
    launch_split(queue_, a, b, whole);

    // To the kernel, the split operands are FP16 matrices with rows twice as long.
    GemmArgs halves = gemm_args();
    halves.a = as_operand(a.to, Major::k);
    halves.b = as_operand(b.to, Major::k);
    halves.k = static_cast<int>(a.to.ld);
    halves.k_per_slice *= 2;
    halves.guard = sliced() ? idle : whole;
    launch_spec(*plan_.kernel, queue_, halves);
    if (sliced()) launch_reduce(queue_, reduce_args(whole, false));

    GemmArgs original = gemm_args();
    original.cluster = 1;
    original.guard = idle;
    launch_repair(queue_, original);
    if (sliced()) launch_reduce(queue_, reduce_args(idle, true));
  }

  bool sliced() const { return plan_.slices > 1; }

  Output matrix(const Region& region, Element type) const {
    return {workspace_ + region.offset, region.ld, region.batch_stride, type};
  }

  static Operand as_operand(const Output& packed, Major major) {
    return {packed.data, packed.ld, packed.batch_stride, major};
  }

  RepackArgs repack_args(const Operand& from, std::int64_t rows, const Output& to) const {
    return {from, to, static_cast<int>(rows), static_cast<int>(panel_.k),
            static_cast<int>(panel_.copies_of(from))};
  }

  Operand prepare(const Operand& operand, std::int64_t rows, Prepass prepass,
                  const Region& region) const {
    if (prepass == Prepass::none) return operand;
    const RepackArgs args = repack_args(operand, rows, matrix(region, panel_.input));
    if (prepass == Prepass::transpose) {
      launch_transpose(queue_, args);
      return as_operand(args.to, Major::k);
    }
    launch_align(queue_, args);
    return as_operand(args.to, operand.major);
  }

  Epilogue result() const { return make_epilogue(panel_, panel_.c, panel_.alpha, panel_.beta); }

  GemmArgs gemm_args() const {
    return {.a = panel_.a,
            .b = panel_.b,
            .out = sliced()
                       ? make_epilogue(panel_, matrix(layout_.partial_sums, Element::f32), 1, 0)
                       : result(),
            .k = static_cast<int>(panel_.k),
            .batch = static_cast<int>(panel_.batch),
            .slices = static_cast<int>(plan_.slices),
            .k_per_slice = plan_.k_per_slice,
            .cluster = plan_.cluster,
            .short_sums = panel_.input == Element::f32 && panel_.math == Math::fp32,
            .guard = {},
            .order = {}};
  }

  ReduceArgs reduce_args(const Guard& guard, bool only_marked) const {
    return {matrix(layout_.partial_sums, Element::f32),
            static_cast<int>(plan_.slices),
            static_cast<int>(panel_.batch),
            result(),
            guard,
            only_marked};
  }

  Guard guard() const {
    const auto summaries = [&](const Region& region) {
      return Summaries{reinterpret_cast<RowSummary*>(workspace_ + region.offset),
                       region.batch_stride};
    };
    auto* const words = reinterpret_cast<std::uint32_t*>(workspace_ + layout_.marks.offset);
    const std::int64_t word_count = panel_.batch * ceil_div(panel_.n, kMarksPerWord) * panel_.m;
    return {.a = summaries(layout_.summaries_a),
            .b = summaries(layout_.summaries_b),
            .marks = {words, layout_.marks.ld, layout_.marks.batch_stride, words + word_count},
            .tolerance = tolerance_for(panel_.k),
            .unscales = true,
            .checks = plan_.guarded};
  }

  const Problem& panel_;
  const Plan& plan_;
  std::byte* workspace_;
  WorkspaceLayout layout_;
  const Queue& queue_;
};

}  // namespace

void run_plan(const Problem& problem, const Plan& plan, void* workspace, const Queue& queue) {
  for_each_part(problem, plan.panel,
                [&](const Problem& panel) { PanelRun(panel, plan, workspace, queue).run(); });
}

void scale_on_device(const Problem& problem, const Queue& queue) {
  launch_reduce(queue, {.partial_sums = {},
                        .slices = 0,
                        .batch = static_cast<int>(problem.batch),
                        .out = make_epilogue(problem, problem.c, 0, problem.beta),
                        .guard = {},
                        .only_marked = false});
}

}  // namespace fastgemm
