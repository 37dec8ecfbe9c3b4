// FP32 as three FP16 products, with a guard that sends what they cannot carry to a repair.
#include "core/call.h"
#include "plan/cublas_model.h"
#include "schemes/f16x3/layout.h"
#include "schemes/native/kernel_scheme.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::f16x3 {
namespace {

// On data that sends all of C to the repair, given the time of the repair's kernel alone.
double microseconds_on_wide_data(const Problem& problem, const Plan& plan, double of_bf16x6,
                                 const DeviceInfo& gpu) {
  const double one_pass_over_c = static_cast<double>(problem.batch * std::int64_t{sizeof(float)}) *
                                 static_cast<double>(problem.m * problem.n) /
                                 (problem.triangle != Triangle::none ? 2 : 1) /
                                 (gpu.memory_gb_per_s * 1e3);
  // A kernel that cannot choose tries every tile in vain.
  return chooses_format(plan) && plan.kernel->style == Style::tiled
             ? 50 + plan.microseconds + 0.55 * of_bf16x6 + 3 * one_pass_over_c
             : 16 + 1.8 * plan.microseconds + of_bf16x6 + 10 * one_pass_over_c;
}

class F16x3 final : public KernelScheme {
  bool takes(const KernelSpec& spec, const Problem& problem, bool is_forced) const override {
    // A split row has twice k halves, and kernels count them in 32 bits.
    if (spec.format != Format::f16x3 || problem.k > kMaxSize / 4) return false;
    // With a short k it gains little on six BF16 products, less still in a skinny product, and next
    // to nothing with a few columns. On data of a wide range, its guard and repair would take
    // several times as long as the product.
    const std::int64_t width = std::min(problem.m, problem.n);
    return is_forced || (width > 16 && problem.k >= (width <= 32 ? 1024 : 128));
  }

  Prepass prepass_for(const KernelSpec& spec, const Operand& operand, bool first) const override {
    return first && spec.style == Style::direct ? KernelScheme::prepass_for(spec, operand, first)
                                                : Prepass::split;
  }

  // On mma.sync it cannot shorten the running sum of its totals.
  std::int64_t longest_slice(const KernelSpec& spec) const override {
    return spec.family == Family::mma ? 16384 : kMaxSize;
  }

  // Real data often leaves some repair to do, which shows most in a skinny product with a modest k.
  double handicap_for(const Problem& problem) const override {
    return std::min(problem.m, problem.n) <= 64 && problem.k < 2048 ? 1.25 : 1.05;
  }

  std::size_t bytes_of_part(const Problem& part, const Plan& plan) const override {
    return lay_out(part, plan).arena.used();
  }

  bool could_lose_to_cublas(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const override {
    const KernelSpec& repair =
        kCatalog[first_row_of(kCatalog, plan.kernel->family, Format::bf16x6)];
    const std::optional<Plan> full_range =
        make_plan(problem, gpu, {.filter = KernelFilter::only(repair)});
    return !full_range || full_range->kernel != &repair ||
           microseconds_on_wide_data(problem, plan, full_range->microseconds, gpu.info) >
               cublas_microseconds(problem, gpu);
  }
};

constexpr F16x3 kF16x3;

}  // namespace

constinit const Scheme* const scheme = &kF16x3;

}  // namespace fastgemm::schemes::f16x3
