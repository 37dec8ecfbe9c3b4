// FP32 as three FP16 products, with a guard that sends what they cannot carry to a repair.
#include "core/call.h"
#include "plan/cublas_model.h"
#include "schemes/f16x3/layout.h"
#include "schemes/native/cost_model.h"
#include "schemes/native/kernel_scheme.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::f16x3 {
namespace {

constexpr double kFixedMicrosecondsOfRepair = 50;

// The repair is made of its tiles.
consteval const KernelSpec& tiled_bf16x6(Family family) {
  return *std::ranges::find_if(kCatalog, [&](const KernelSpec& spec) {
    return spec.family == family && is_tiled_bf16x6(spec);
  });
}

KernelModel model_of_repair(const ProblemModel& problem, const GpuProfile& gpu) {
  constexpr const KernelSpec& kOnWgmma = tiled_bf16x6(Family::wgmma);
  return {problem,
          {.kernel = runs_on(kOnWgmma, gpu.info) ? &kOnWgmma : &tiled_bf16x6(Family::mma)}};
}

// What a repair of all of C loses where its tiles fill their last wave badly. Sharing k bounds
// that.
double microseconds_of_last_wave(const Problem& problem, const Slices& slices,
                                 const GpuProfile& gpu) {
  const ProblemModel model(problem, gpu);
  const KernelModel repair = model_of_repair(model, gpu);
  const double least = repair.least_microseconds();
  const double in_waves = repair.time({slices.in_memory(), slices.k_in_memory()}).on_gpu;
  return std::clamp(in_waves - 1.2 * least, 0.0, 0.7 * least);
}

// On data that sends all of C to the repair. With `skips_tiles` it is on data whose rows show that
// beforehand, and otherwise every tile is tried in vain.
double microseconds_on_wide_range_data(const Problem& problem, double usual, bool skips_tiles,
                                       const GpuProfile& gpu) {
  const ProblemModel model(problem, gpu);
  // For a triangle it has the slow, general store.
  const double of_repair = 8 + (problem.triangle != Triangle::none ? 1.7 : 1.1) *
                                   model_of_repair(model, gpu).least_microseconds();
  const double one_pass_over_c = static_cast<double>(problem.batch * std::int64_t{sizeof(float)}) *
                                 static_cast<double>(problem.m * problem.n) /
                                 (problem.triangle != Triangle::none ? 2 : 1) /
                                 (gpu.info.memory_gb_per_s * 1e3);
  // The guard's slow path shows most in a short product.
  const double of_guard = std::min(0.8 * usual, 100 + 0.2 * usual);
  // A narrow product spends its time in the pre-pass, so that skipped tiles spare it nothing.
  const auto width = static_cast<double>(std::min(problem.m, problem.n));
  const double spared = 0.45 * std::clamp((width - 384) / 128, 0.0, 1.0) * of_repair;
  // The margins are for the worst that a search finds, which is data whose rows show less.
  return skips_tiles ? 1.06 * (kFixedMicrosecondsOfRepair + usual + of_repair - spared +
                               8 * one_pass_over_c)
                     : 1.03 * (16 + usual + of_guard + of_repair + 10 * one_pass_over_c);
}

class F16x3 final : public KernelScheme {
  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override {
    if (problem.a.type != Element::f32 || problem.math != Math::fp32) return;
    if (!request.must_beat_cublas) return KernelScheme::propose(problem, gpu, request, plans);
    // No plan's worst time may be longer than this.
    const double theirs = longest_on_hard_data(problem, gpu);
    if (theirs < kFixedMicrosecondsOfRepair) return;
    const double longest = theirs - microseconds_on_wide_range_data(problem, 0, true, gpu);
    const auto could_win = [&](double microseconds, double handicap) {
      return microseconds <= longest && plans.could_win(microseconds, handicap);
    };
    if (longest > 0) KernelScheme::propose(problem, gpu, request, {plans.add, could_win});
  }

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

  double worst_microseconds(const Problem& problem, const Plan& plan,
                            const GpuProfile& gpu) const override {
    // Skipped tiles spare a short product little.
    const bool skips_tiles = plan.kernel->style == Style::tiled && plan.microseconds >= 80;
    return microseconds_on_wide_range_data(problem, plan.microseconds, skips_tiles, gpu) +
           microseconds_of_last_wave(problem, plan.slices, gpu);
  }
};

constexpr F16x3 kF16x3;

}  // namespace

constinit const Scheme* const scheme = &kF16x3;

}  // namespace fastgemm::schemes::f16x3
