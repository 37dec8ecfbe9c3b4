// Doubles and complex doubles as exact products of their residues on INT8 tensor cores: where that
// is possible, and what it costs. docs/internals/double.md has the method.
#include <algorithm>
#include <cmath>

#include "kernels/residues/passes.h"
#include "schemes/residues/choice.h"
#include "schemes/schemes.h"

namespace fastgemm::schemes::residues {
namespace {

// Data that the guard refuses is rare but costs a little more, so a near tie goes to FP64.
constexpr double kHandicap = 1.05;

double count_elements(const Problem& problem, std::int64_t m, std::int64_t n) {
  const double on_diagonal = 1 / static_cast<double>(ceil_div(m, kRowMultiple));
  const double share = as_computed(problem).triangle == Triangle::none ? 1 : (1 + on_diagonal) / 2;
  return share * static_cast<double>(problem.batch) * static_cast<double>(m) *
         static_cast<double>(n);
}

double microseconds_of(double cycles, const DeviceInfo& device) {
  return cycles / (device.clock_ghz * 1e3);
}

// The share of the FP64 fallback's time in which its tiles keep the GPU usefully busy.
double occupancy_of_fallback(const Problem& problem, const DeviceInfo& device) {
  const int rows = kMarkedRows / count_parts(problem.a.type);
  const int cols = kMarkedCols / count_parts(problem.a.type);
  const double tiles =
      count_elements(problem, round_up(problem.m, rows), round_up(problem.n, cols)) / (rows * cols);
  const double slots = std::ceil(tiles / device.multiprocessors) * device.multiprocessors;
  return count_elements(problem, problem.m, problem.n) / (slots * rows * cols);
}

double microseconds_of_fallback(const Problem& problem, const GpuProfile& gpu) {
  constexpr double kShareOfPeak = 0.85;
  const int parts = count_parts(problem.a.type);
  const double multiply_adds = count_elements(problem, problem.m, problem.n) *
                               static_cast<double>(problem.k) * parts * parts;
  const double rate = kShareOfPeak * gpu.rates.mma64 * gpu.info.multiprocessors;
  return microseconds_of(multiply_adds / (rate * occupancy_of_fallback(problem, gpu.info)),
                         gpu.info);
}

// Of `planes` products of planes, each over k in `chunks`.
double microseconds_of_products(const Problem& problem, int planes, double k, double chunks,
                                bool uses_wgmma, const GpuProfile& gpu) {
  constexpr double kShareOfPeak = 0.76;  // the limit on power lowers the clock
  constexpr double kCyclesBetweenTiles = 3000;
  constexpr double kTileElements = kSquareSide * kRowMultiple;
  const double rate = kShareOfPeak * 2 * (uses_wgmma ? gpu.rates.wgmma : gpu.rates.mma);
  const double tiles = planes *
                       count_elements(problem, round_up(problem.m, kRowMultiple),
                                      round_up(problem.n, kRowMultiple)) /
                       kTileElements;
  return microseconds_of(std::ceil(tiles / gpu.info.multiprocessors) *
                             (kTileElements * k / rate + chunks * kCyclesBetweenTiles),
                         gpu.info);
}

// Where FP64 is slow, the few operations in it that the passes make take longer than their loads.
double microseconds_of_passes(const Problem& problem, const Cut& cut, const GpuProfile& gpu) {
  constexpr double kForEachInput = 6;
  constexpr double kForEachResult = 75;
  const double inputs = static_cast<double>(problem.k) *
                        (static_cast<double>(problem.m * problem.copies_of(problem.a)) +
                         static_cast<double>(problem.n * problem.copies_of(problem.b)));
  const double operations =
      count_parts(problem.a.type) *
      (kForEachInput * inputs + kForEachResult * count_elements(problem, problem.m, problem.n));
  return std::max(
      passes_of(problem, cut).microseconds(gpu.info.memory_gb_per_s),
      microseconds_of(operations / (gpu.rates.fma64 * gpu.info.multiprocessors), gpu.info));
}

double microseconds_in_all(const Problem& problem, const Cut& cut, bool uses_wgmma,
                           const GpuProfile& gpu) {
  const int parts = count_parts(problem.a.type);
  const auto k = static_cast<double>(round_up(problem.k, kSquareSide));
  const auto chunks = static_cast<double>(ceil_div(problem.k, cut.chunk));
  return microseconds_of_passes(problem, cut, gpu) +
         microseconds_of_products(problem, parts, parts * k / sample_stride(problem.k), 1,
                                  uses_wgmma, gpu) +
         microseconds_of_products(problem, count_planes(parts), k, chunks, uses_wgmma, gpu);
}

// The guard proves nothing with few terms. And the fallback does not slice k, so with few tiles it
// would be far slower than the FP64 kernels that do.
bool is_risky(const Problem& problem, const DeviceInfo& device) {
  return problem.k < 128 || occupancy_of_fallback(problem, device) < 0.75;
}

class Residues final : public Scheme {
  void propose(const Problem& problem, const GpuProfile& gpu, const PlanRequest& request,
               const Proposals& plans) const override {
    if (!serves(ResidueKernel::mma, problem) || request.slices > 1) return;
    // No FP64 kernel fuses anything.
    const bool is_forced =
        request.filter.restricts() || (problem.fusion.any() && !request.must_beat_cublas);
    if (!is_forced && is_risky(problem, gpu.info)) return;
    const Cut whole{problem.size(), longest_chunk(problem.k)};
    for (const ResidueKernel kernel : kResidueKernels) {
      if (!request.filter.admits(kernel) || !runs_on(kernel, gpu.info)) continue;
      const bool uses_wgmma = kernel == ResidueKernel::wgmma;
      // Past this share of marked tiles, FP64 alone is faster than both.
      const double share = 1 - microseconds_in_all(problem, whole, uses_wgmma, gpu) /
                                   microseconds_of_fallback(problem, gpu);
      const auto percent = static_cast<std::uint16_t>(
          request.filter.restricts() ? 100 : std::clamp(100 * share + 3, 0.0, 100.0));
      Plan plan{.schemes = {{{this, std::bit_cast<int>(Variant{uses_wgmma, true, percent})}}},
                .handicap = kHandicap};
      set_cut(plan, whole);
      plans.add(plan);
    }
  }

  // Whether FP64 takes over depends on the whole product.
  bool needs_whole_product() const override { return true; }

  std::optional<std::size_t> workspace_bytes(const Problem& problem,
                                             const Plan& plan) const override {
    return workspace_of(problem, cut_of(plan));
  }

  bool fit(const Problem& problem, Plan& plan, std::size_t bytes) const override {
    const std::optional<Cut> cut = cut_to_fit(problem, bytes);
    set_cut(plan, cut.value_or(finest_cut(problem)));
    plan.workspace_bytes = workspace_bytes(problem, plan).value();
    return cut.has_value();
  }

  Estimate estimate(const Problem& problem, const Plan& plan,
                    const GpuProfile& gpu) const override {
    return {microseconds_in_all(problem, cut_of(plan), variant_of(plan).uses_wgmma, gpu), {}};
  }

  const char* kernel_name(const Plan& plan) const override {
    return c_name_of(variant_of(plan).uses_wgmma ? ResidueKernel::wgmma : ResidueKernel::mma);
  }
};

constexpr Residues kResidues;

}  // namespace

constinit const Scheme* const scheme = &kResidues;

}  // namespace fastgemm::schemes::residues
