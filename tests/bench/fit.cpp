// Fits the cost model to sweeps of the benchmark, and prints lib/plan/fitted_costs.h:
//
//   fastgemm bench random:1:200 --kernel all --split-k sweep --csv sweep.csv
//   fastgemm-fit sweep.csv > lib/plan/fitted_costs.h
//
// With `--only TEXT` it fits the kernels whose names hold that text, and keeps all other constants.
#include <fastgemm/fastgemm.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <span>

#include "bench/sweeps.h"
#include "plan/cost_model.h"

namespace fastgemm::bench {
namespace {

// Plans that a planner has to choose between.
struct Contest {
  std::string name;
  double importance;
  std::vector<Sample*> rivals;  // the fastest first
};

// Other cards, and strict mode, choose among fewer families than Hopper does.
std::vector<Contest> contests_in(Sweeps& sweeps) {
  std::vector<Contest> contests;
  for (auto& [name, samples] : sweeps) {
    std::ranges::sort(samples, {}, &Sample::microseconds);
    for (const auto& [newest, importance] :
         {std::pair{Family::wgmma, 1.0}, {Family::mma, 0.2}, {Family::wmma, 0.2}}) {
      Contest contest{name, importance, {}};
      for (Sample& sample : samples) {
        const Family family = sample.plan.kernel->family;
        if (family == newest || (family < newest && family != Family::wmma))
          contest.rivals.push_back(&sample);
      }
      if (!contest.rivals.empty()) contests.push_back(contest);
    }
  }
  return contests;
}

// Both kinds of costs are nothing but positive doubles.
template <class Struct>
std::span<double> constants_of(Struct& costs) {
  return {reinterpret_cast<double*>(&costs), sizeof costs / sizeof(double)};
}

// A planner knows nothing of the CPU, but the fit must: a slow one hides what short kernels take.
double predicted(const Sample& sample, const Costs& costs, double cpu_slowness = 1) {
  Microseconds time = modelled_time(sample.problem, sample.plan, sample.device, costs);
  time.on_cpu *= cpu_slowness;
  return time.in_all();
}

struct Machine {
  double cpu_slowness = 1;
};

Sample& choice_in(const Contest& contest, const Costs& costs) {
  return **std::ranges::min_element(
      contest.rivals, {}, [&](const Sample* sample) { return predicted(*sample, costs); });
}

// Differences under this are within the noise of a measurement.
constexpr double kNoiseMicroseconds = 1;

double regret(const Contest& contest, const Sample& choice) {
  return (choice.microseconds - kNoiseMicroseconds) / contest.rivals[0]->microseconds;
}

// Near misses matter most, and long calls more than short ones.
void weigh(const std::vector<Contest>& contests) {
  for (const Contest& contest : contests) {
    const double fastest = contest.rivals[0]->microseconds;
    for (Sample* sample : contest.rivals) {
      sample->weight += contest.importance * std::pow(fastest / sample->microseconds, 4) *
                        std::clamp(fastest / 30, 1.0, 5.0);
    }
  }
}

// Where the model chooses badly, it is to try harder on both the plan it took and the best.
void stress_mistakes(const std::vector<Contest>& contests, const Costs& costs) {
  constexpr double kStress = 6;
  for (const Contest& contest : contests) {
    Sample& choice = choice_in(contest, costs);
    const double loss = std::clamp(regret(contest, choice) - 1, 0.0, 0.3);
    for (Sample* sample : {&choice, contest.rivals[0]}) {
      sample->weight += kStress * contest.importance * loss *
                        std::clamp(contest.rivals[0]->microseconds / 30, 1.0, 5.0);
    }
  }
}

// Moves each constant up or down by its own step while that helps. Wandering from the defaults
// costs a little, which holds the constants that the samples say nothing about.
template <class Struct>
class Search {
 public:
  explicit Search(Struct& part) : constants_(constants_of(part)), steps_(constants_.size(), 0.3) {}

  void add(const Sample& sample) { samples_.push_back(&sample); }

  void improve(const Costs& costs) {
    double best = loss(costs);
    for (std::size_t i = 0; i < constants_.size(); ++i) {
      const double before = constants_[i];
      constants_[i] *= std::exp(steps_[i]);
      const double tried = loss(costs);
      if (tried < best) {
        best = tried;
        steps_[i] = std::clamp(1.5 * steps_[i], -0.5, 0.5);
      } else {
        constants_[i] = before;
        steps_[i] *= std::abs(steps_[i]) > 0.005 ? -0.6 : -1;
      }
    }
  }

 private:
  double loss(const Costs& costs) const {
    double total = 0;
    for (const Sample* sample : samples_) {
      const double error =
          std::log(predicted(*sample, costs, *sample->cpu_slowness) / sample->microseconds);
      total += sample->weight * std::sqrt(error * error + 0.005);  // outliers count only linearly
    }
    Struct defaults{};
    for (std::size_t i = 0; i < constants_.size(); ++i) {
      total += 0.03 * std::pow(std::log(constants_[i] / constants_of(defaults)[i]), 2);
    }
    return total;
  }

  std::span<double> constants_;
  std::vector<double> steps_;
  std::vector<const Sample*> samples_;
};

// The CPU's time for a call differs twofold between machines, and a plan of several launches loses
// more on a slow one than it gains on a fast one. So these two are set for good choices.
void allow_for_slow_cpus(const std::vector<Contest>& contests, Costs& costs) {
  const auto loss = [&] {
    double total = 0;
    for (const Contest& contest : contests) {
      const double ratio = choice_in(contest, costs).microseconds / contest.rivals[0]->microseconds;
      total += contest.importance * std::pow(std::min(ratio - 1, 1.0), 2);
    }
    return total;
  };
  for (double* constant :
       {&costs.shared.workspace_microseconds, &costs.shared.launch_microseconds}) {
    std::map<double, double> by_loss;
    const double fitted = *constant;
    for (int step = 5; step <= 25; ++step) {
      *constant = fitted * step / 10;
      by_loss.emplace(loss(), *constant);
    }
    *constant = by_loss.begin()->second;
  }
}

Costs fit(Sweeps& sweeps, const std::vector<Contest>& contests, const std::string& only) {
  constexpr int kRounds = 200;
  Costs costs = only.empty() ? Costs{} : fitted_costs();
  Search<SharedCosts> shared(costs.shared);
  std::vector<Search<KernelCost>> kernels(costs.kernels.begin(), costs.kernels.end());
  std::map<double, Machine> machines;  // told apart by their cards' memory
  std::map<double, Search<Machine>> machine_searches;
  weigh(contests);
  for (auto& [name, samples] : sweeps) {
    const double card = samples[0].device.memory_gb_per_s;
    Search<Machine>& machine = machine_searches.try_emplace(card, machines[card]).first->second;
    for (Sample& sample : samples) {
      sample.cpu_slowness = &machines[card].cpu_slowness;
      // Hopeless plans are many, and say little.
      const bool matters = sample.weight > 0.2;
      if (matters) {
        shared.add(sample);
        machine.add(sample);
      }
      if (matters || (&sample - samples.data()) % 4 == 0)
        kernels[row_of(*sample.plan.kernel)].add(sample);
    }
  }
  for (int round = 0; round < kRounds; ++round) {
    for (const KernelSpec& spec : kCatalog) {
      if (name_of(spec).find(only) != std::string::npos) kernels[row_of(spec)].improve(costs);
    }
    if (only.empty()) shared.improve(costs);
    for (auto& [card, machine] : machine_searches) machine.improve(costs);
    if (round > kRounds / 3 && round % 8 == 0) stress_mistakes(contests, costs);
  }
  if (only.empty()) allow_for_slow_cpus(contests, costs);
  // bfloat16 kernels are their FP16 twins, instruction for instruction.
  for (const KernelSpec& spec : kCatalog) {
    if (spec.format != Format::bf16) continue;
    std::string twin = name_of(spec);
    twin.erase(twin.find("bf16"), 1);
    if (const auto found = parse_kernel_filter(twin))
      costs.kernels[row_of(spec)] = costs.kernels[row_of(*found->kernel)];
  }
  return costs;
}

void report(const std::vector<Contest>& contests, const Costs& costs) {
  double sum = 0;
  double worst = 1;
  int count = 0;
  for (const Contest& contest : contests) {
    if (contest.importance < 1) continue;
    const Sample& choice = choice_in(contest, costs);
    const Sample& best = *contest.rivals[0];
    const double loss = choice.microseconds / best.microseconds;
    sum += loss;
    worst = std::max(worst, loss);
    ++count;
    if (regret(contest, choice) < 1.15) continue;
    std::cerr << contest.name << ": " << name_of(*choice.plan.kernel) << "/" << choice.plan.slices
              << " " << choice.microseconds << " us"
              << ", not " << name_of(*best.plan.kernel) << "/" << best.plan.slices << " "
              << best.microseconds << " us"
              << "\n";
  }
  std::cerr << "on the fitted shapes the choice takes " << sum / count
            << " times the best on average, and " << worst << " at worst\n";
}

void print_constants(std::span<const double> constants) {
  for (std::size_t i = 0; i < constants.size(); ++i)
    std::cout << (i == 0 ? "" : ", ") << constants[i];
}

void print_header(Costs& costs) {
  std::cout << std::setprecision(4)
            << "// Written by fastgemm-fit; docs/performance.md says how to write it again.\n"
               "#pragma once\n\n#include \"plan/cost_model.h\"\n\nnamespace fastgemm {\n\n"
               "struct FittedKernel {\n  std::string_view name;\n  KernelCost cost;\n};\n\n"
               "// clang-format off\ninline constexpr SharedCosts kFittedShared{\n    ";
  const std::span<double> shared = constants_of(costs.shared);
  constexpr std::size_t kPasses = 5;
  constexpr std::size_t kPerPass = sizeof(PassCost) / sizeof(double);
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    std::cout << "{";
    print_constants(shared.subspan(pass * kPerPass, kPerPass));
    std::cout << "},\n    ";
  }
  print_constants(shared.subspan(kPasses * kPerPass));
  std::cout << "};\n\ninline constexpr FittedKernel kFittedKernels[] = {\n";
  for (const KernelSpec& spec : kCatalog) {
    std::cout << "    {\"" << name_of(spec) << "\", {";
    print_constants(constants_of(costs.kernels[row_of(spec)]));
    std::cout << "}},\n";
  }
  std::cout << "};\n// clang-format on\n\n}  // namespace fastgemm\n";
}

}  // namespace
}  // namespace fastgemm::bench

int main(int argc, char** argv) {
  namespace bench = fastgemm::bench;
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--help" || first == "--version") {
    std::cout << "fastgemm-fit " << fastgemm_version() << "\n"
              << (first == "--help"
                      ? "usage: fastgemm-fit [--only TEXT] SWEEP.csv... > fitted_costs.h\n"
                      : "");
    return 0;
  }
  try {
    bench::Sweeps sweeps;
    const bool is_partial = first == "--only" && argc > 2;
    for (int i = is_partial ? 3 : 1; i < argc; ++i) bench::read_sweep(argv[i], sweeps);
    if (sweeps.empty())
      throw std::runtime_error("name CSV files from fastgemm bench --split-k sweep");
    const std::vector<bench::Contest> contests = bench::contests_in(sweeps);
    fastgemm::Costs costs = bench::fit(sweeps, contests, is_partial ? argv[2] : "");
    bench::report(contests, costs);

    bench::print_header(costs);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "fastgemm-fit: " << error.what() << "\n";
    return 2;
  }
}
