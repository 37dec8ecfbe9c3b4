#include "schemes/native/launches.h"

#include <utility>

#include "core/symmetry.h"
#include "schemes/schemes.h"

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

}  // namespace

Epilogue make_epilogue(const Problem& problem) {
  Fusion fusion = problem.fusion;
  if (fusion.addend.data == nullptr) fusion.addend = problem.c;
  const bool is_masked = problem.triangle != Triangle::none && !problem.stores_whole_tiles;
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
          .triangle = is_masked ? problem.triangle : Triangle::none,
          .fusion = fusion};
}

bool shares_prepass(const Problem& part, const Plan& plan) {
  return plan.prepass_a != Prepass::none && plan.prepass_a == plan.prepass_b &&
         part.a.major == part.b.major && has_one_operand(part);
}

Launches::Launches(const Problem& part, const Plan& plan, const KernelLayout& layout,
                   void* workspace, const Queue& queue)
    : part_(part),
      plan_(plan),
      layout_(layout),
      workspace_(static_cast<std::byte*>(workspace)),
      queue_(queue) {}

Output Launches::matrix(const Region& region, Element type) const {
  return {workspace_ + region.offset, region.ld, region.batch_stride, type};
}

Output Launches::partial_sums() const { return matrix(layout_.partial_sums, sum_of(part_.c.type)); }

GemmArgs Launches::arguments() const {
  const Epilogue out = make_epilogue(plan_.slices.in_memory() > 1
                                         ? Problem{.m = part_.m, .n = part_.n, .c = partial_sums()}
                                         : part_);
  return {.a = part_.a,
          .b = part_.b,
          .out = out,
          .m = out.m,
          .n = out.n,
          .k = static_cast<int>(part_.k),
          .batch = static_cast<int>(part_.batch),
          .slices = static_cast<int>(plan_.slices.in_memory()),
          .k_per_slice = plan_.slices.k_in_memory(),
          .cluster_slices = plan_.slices.in_cluster
                                ? ClusterSlices{static_cast<int>(plan_.slices.count),
                                                static_cast<int>(plan_.slices.k_each)}
                                : ClusterSlices{},
          .tuning = plan_.tuning,
          .triangle = part_.triangle};
}

std::array<RepackArgs, 2> Launches::repack(GemmArgs& args) const {
  const auto redirect = [&](Operand& operand, int rows, Prepass prepass, const Region& region) {
    if (prepass == Prepass::none) return RepackArgs{};
    const RepackArgs job{
        prepass, operand, matrix(region, prepass == Prepass::split ? Element::f16 : operand.type),
        rows,    args.k,  static_cast<int>(part_.copies_of(operand))};
    operand = {job.to.data, job.to.ld, job.to.batch_stride,
               prepass == Prepass::align ? operand.major : Major::k, job.to.type};
    return job;
  };
  std::array repacks{redirect(args.a, args.m, plan_.prepass_a, layout_.a),
                     redirect(args.b, args.n, plan_.prepass_b, layout_.b)};
  if (shares_prepass(part_, plan_)) {
    args.b = args.a;
    repacks[1] = {};
  }
  std::array<RepackArgs, 2> splits{};
  for (std::size_t i = 0; i < 2; ++i) {
    if (repacks[i].prepass == Prepass::split) std::swap(repacks[i], splits[i]);
  }
  launch_repack(queue_, repacks[0], repacks[1]);
  return splits;
}

void Launches::multiply(GemmArgs args) const {
  args.swapped = plan_.swapped;
  if (args.swapped) {
    std::swap(args.a, args.b);
    std::swap(args.m, args.n);
    args.triangle = flipped(args.triangle);
    std::swap(args.guard.a, args.guard.b);
    std::swap(args.guard.unsplit_a, args.guard.unsplit_b);
  }
  launch_spec(*plan_.kernel, queue_, args);
}

void Launches::sum_slices() const {
  if (plan_.slices.in_memory() == 1) return;
  launch_reduce(queue_, {partial_sums(), static_cast<int>(plan_.slices.in_memory()),
                         static_cast<int>(part_.batch), make_epilogue(part_)});
}

void schemes::native::run(const Problem& problem, const Plan& plan, void* workspace,
                          const Queue& queue) {
  for_each_part(problem, plan, [&](const Problem& part) {
    const KernelLayout layout = lay_out_kernel(part, plan);
    const Launches launches(part, plan, layout, workspace, queue);
    GemmArgs args = launches.arguments();
    launches.repack(args);
    launches.multiply(args);
    launches.sum_slices();
  });
}

}  // namespace fastgemm
