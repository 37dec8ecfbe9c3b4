// Fits the cost model to sweeps of the benchmark, and prints lib/plan/fitted_costs.h:
//
//   fastgemm-bench random:1:200 --kernel all --split-k sweep --csv sweep.csv
//   fastgemm-fit sweep.csv > lib/plan/fitted_costs.h
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <span>

#include "bench/fields.h"
#include "bench/problem_of.h"
#include "plan/cost_model.h"
#include "plan/planner.h"

namespace fastgemm::bench {
namespace {

struct Sample {
  Problem problem;
  Plan plan;
  DeviceInfo device;
  double microseconds;
  double weight;
};

// The plans that were measured for each shape and mode.
using Contests = std::map<std::string, std::vector<Sample>>;

void read_sweep(const std::string& path, Contests& contests) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
  const std::vector<std::string> names = split_fields(line, ',');
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split_fields(line, ',');
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < std::min(names.size(), fields.size()); ++i)
      row[names[i]] = fields[i];
    const auto whole = [&](const char* name) { return std::stoll(row.at(name)); };
    const Shape shape{
        "",         row.at("transa") == "T", row.at("transb") == "T", whole("m"), whole("n"),
        whole("k"), whole("batch")};
    const auto* const mode = std::find_if(kModes.begin(), kModes.end(), [&](const Mode& each) {
      return each.name == row.at("mode");
    });
    const std::optional<KernelFilter> kernel = parse_kernel_filter(row.at("kernel"));
    if (mode == kModes.end() || !kernel || whole("split_k") == 0) continue;

    const DeviceInfo device{
        "",        static_cast<int>(whole("sm")), static_cast<int>(whole("multiprocessors")),
        227 << 10, std::stod(row.at("ghz")),      std::stod(row.at("gb_per_s")),
        true};
    const Problem problem = problem_of(shape, *mode);
    const Plan plan = make_plan(problem, device, {.filter = *kernel, .slices = whole("split_k")});
    if (plan.panel.m != problem.m || plan.panel.n != problem.n || plan.panel.batch != problem.batch)
      continue;
    contests[path + " " + shape.op() + row["m"] + "," + row["n"] + "," + row["k"] + "," +
             row["batch"] + row["mode"]]
        .push_back({problem, plan, device, std::stod(row.at("us")), 1});
  }
}

// Both kinds of costs are nothing but positive doubles.
template <class Struct>
std::span<double> constants_of(Struct& costs) {
  return {reinterpret_cast<double*>(&costs), sizeof costs / sizeof(double)};
}

double predicted(const Sample& sample, const Costs& costs) {
  return modelled_microseconds(sample.problem, sample.plan, sample.device, costs);
}

// Moves each constant up or down by `step` while that helps. Wandering from the defaults costs a
// little, which holds the constants that the samples say nothing about.
template <class Struct>
void improve(Struct& part, const Costs& costs, const std::vector<const Sample*>& samples,
             double step) {
  Struct defaults{};
  const std::span<double> constants = constants_of(part);
  const auto loss = [&] {
    double total = 0;
    for (const Sample* sample : samples) {
      const double error = std::log(predicted(*sample, costs) / sample->microseconds);
      total += sample->weight * std::sqrt(error * error + 0.0025);  // outliers count only linearly
    }
    for (std::size_t i = 0; i < constants.size(); ++i) {
      total += 0.03 * std::pow(std::log(constants[i] / constants_of(defaults)[i]), 2);
    }
    return total;
  };
  double best = loss();
  for (double& constant : constants) {
    for (const double factor : {step, 1 / step}) {
      constant *= factor;
      const double tried = loss();
      if (tried < best) {
        best = tried;
        break;
      }
      constant /= factor;
    }
  }
}

Costs fit(Contests& contests) {
  std::vector<const Sample*> all;
  std::array<std::vector<const Sample*>, kCatalog.size()> by_kernel;
  for (auto& [name, samples] : contests) {
    const double fastest = std::ranges::min(samples, {}, &Sample::microseconds).microseconds;
    for (Sample& sample : samples) {
      // Near misses matter most, and short times are mostly the CPU's noise.
      sample.weight =
          (0.05 + std::pow(fastest / sample.microseconds, 3)) * std::clamp(fastest / 25, 0.7, 4.0);
      all.push_back(&sample);
      by_kernel[row_of(*sample.plan.kernel)].push_back(&sample);
    }
  }
  Costs costs{};
  for (int round = 0; round < 150; ++round) {
    const double step = 1 + 0.3 / (1 << round % 6);
    for (std::size_t row = 0; row < kCatalog.size(); ++row)
      improve(costs.kernels[row], costs, by_kernel[row], step);
    improve(costs.shared, costs, all, step);
  }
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

void report(const Contests& contests, const Costs& costs) {
  double sum = 0;
  double worst = 1;
  for (const auto& [name, samples] : contests) {
    const Sample& choice = *std::ranges::min_element(
        samples, {}, [&](const Sample& sample) { return predicted(sample, costs); });
    const Sample& best = *std::ranges::min_element(samples, {}, &Sample::microseconds);
    const double loss = choice.microseconds / best.microseconds;
    sum += loss;
    worst = std::max(worst, loss);
    if (loss < 1.15) continue;
    std::cerr << name << ": " << name_of(*choice.plan.kernel) << "/" << choice.plan.slices << " "
              << choice.microseconds << " us, not " << name_of(*best.plan.kernel) << "/"
              << best.plan.slices << " " << best.microseconds << " us\n";
  }
  std::cerr << "on the fitted shapes the choice takes "
            << sum / static_cast<double>(contests.size()) << " times the best on average, and "
            << worst << " at worst\n";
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
  constexpr std::size_t kPasses = 4;
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    std::cout << "{" << shared[2 * pass] << ", " << shared[2 * pass + 1] << "}, ";
  }
  print_constants(shared.subspan(2 * kPasses));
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
  try {
    bench::Contests contests;
    for (int i = 1; i < argc; ++i) bench::read_sweep(argv[i], contests);
    if (contests.empty())
      throw std::runtime_error("name CSV files from fastgemm-bench --split-k sweep");
    fastgemm::Costs costs = bench::fit(contests);
    bench::report(contests, costs);
    bench::print_header(costs);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "fastgemm-fit: " << error.what() << "\n";
    return 2;
  }
}
