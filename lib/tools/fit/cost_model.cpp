// The library's own planner and cost model as C functions, which cost_model.py calls.
#include "schemes/native/cost_model.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "plan/planner.h"
#include "tools/bench/problem_of.h"

namespace fastgemm {
namespace {

struct Sample {
  Problem problem;
  Plan plan;
  DeviceInfo gpu;
  Rates rates;
};

std::vector<Sample> samples;

}  // namespace

// Costs holds nothing but doubles, so the fitter sees it as an array.
extern "C" std::size_t count_constants() { return sizeof(Costs) / sizeof(double); }

// Those that a GPU of the samples' kind gets now, or else the defaults.
extern "C" void get_constants(bool fitted, double* constants) {
  const Costs costs =
      fitted && !samples.empty() ? profile_of(samples[0].gpu, samples[0].rates).costs : Costs{};
  std::memcpy(constants, &costs, sizeof costs);
}

// Null past the last one. It lasts until the next call.
extern "C" const char* loop_name(std::size_t loop) {
  static std::string name;
  return loop < Costs{}.loops.size() ? (name = name_of_loop(loop)).c_str() : nullptr;
}

// Returns the number of the kernel's main loop, or -1 if the measurement is not of one plain plan.
extern "C" int add_sample(const char* kernel, const char* mode_name, bool transa, bool transb,
                          std::int64_t m, std::int64_t n, std::int64_t k, std::int64_t batch,
                          std::int64_t slices, bool has_beta, int sm, int multiprocessors,
                          int shared_bytes, double ghz, double gb_per_s, const Rates* rates) {
  const auto* const mode = std::ranges::find(bench::kModes, mode_name, &bench::Mode::name);
  const KernelSpec* const spec = find_kernel(kernel);
  if (mode == bench::kModes.end() || spec == nullptr || slices == 0) return -1;
  static GpuProfile gpu = profile_of({});
  if (gpu.info.sm != sm || gpu.info.memory_gb_per_s != gb_per_s) {
    gpu = profile_of({"", sm, multiprocessors, shared_bytes, ghz, gb_per_s, sm >= 90},
                     rates != nullptr ? *rates : kHopperRates);
  }
  const Problem problem = problem_of({"", transa, transb, m, n, k, batch, {}, has_beta}, *mode);
  const std::optional<Plan> plan =
      make_plan(problem, gpu, {.filter = KernelFilter::only(*spec), .slices = slices});
  if (!plan || plan->schemes[1].scheme != nullptr || plan->kernel != spec ||
      plan->part_size.batch != problem.batch || plan->part_size.m != problem.m ||
      plan->part_size.n != problem.n) {
    return -1;
  }
  samples.push_back({problem, *plan, gpu.info, gpu.rates});
  return static_cast<int>(kLoopOfRow[row_of(*spec)]);
}

// The modelled time of each sample, on a CPU that is `cpu_slowness[i]` times slower than the
// model's.
extern "C" void predict(const double* constants, const double* cpu_slowness, double* microseconds) {
  GpuProfile gpu{};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (i == 0 || gpu.info.sm != sample.gpu.sm) {
      gpu = profile_of(sample.gpu, sample.rates);
      std::memcpy(static_cast<void*>(&gpu.costs), constants, sizeof gpu.costs);
    }
    gpu.info = sample.gpu;
    const ProblemModel problem(sample.problem, gpu);
    Microseconds time = KernelModel(problem, sample.plan).time(sample.plan.slices);
    time.on_cpu *= cpu_slowness[i];
    microseconds[i] = time.in_all();
  }
}

}  // namespace fastgemm
