#include "bench/table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "bench/fields.h"

namespace fastgemm::bench {
namespace {

constexpr const char* kAllGroups = "(all)";

std::string slices_of(const Result& result) {
  return result.slices == 0 ? "" : "/" + std::to_string(result.slices);
}

void print_recipes(const Shape& shape) {
  const Generator generator = generator_of(shape);
  std::printf("%7s rows of A: %s; columns of B: %s\n", "",
              describe(generator.mixture(input_a(shape).is_b)).c_str(),
              describe(generator.mixture(input_b(shape).is_b)).c_str());
}

}  // namespace

std::string Table::data_cell(const std::string& text) const {
  constexpr std::size_t kWidth = 18;
  return shows_data_ ? text + std::string(kWidth + 1 - std::min(kWidth, text.size()), ' ') : "";
}

void Table::print_row(const std::string& progress, const Row& row) const {
  const Result& ours = row.ours;
  std::printf("%-7s %-8s %s%-20s %-6s %-6s %-30s %9.1f %8.3f %8.1e", progress.c_str(),
              printable(row.trial.shape.group).c_str(),
              data_cell(to_string(row.trial.shape.data)).c_str(),
              to_string(row.trial.shape).c_str(), std::string(row.memory()).c_str(),
              std::string(row.trial.mode.name).c_str(), (ours.kernel + slices_of(ours)).c_str(),
              ours.microseconds, row.tflops(), ours.deviation.in_norm);
  if (row.peer != nullptr) {
    std::printf("  %-7s %9.1f %8.1e %7.3f", row.peer->name.c_str(), row.peer->microseconds,
                row.peer->deviation.in_norm, row.ratio());
  }
  if (!ours.deviation.is_right()) {
    std::printf("  WRONG: %.3g of the bound, %.3g of the gate in norm", ours.deviation.of_bound,
                ours.deviation.of_gate);
  }
  std::puts("");
}

Table::Table(bool shows_data) : shows_data_(shows_data) {
  std::printf("%-7s %-8s %s%-20s %-6s %-6s %-30s %9s %8s %8s  %-7s %9s %8s %7s\n", "done", "group",
              data_cell("data").c_str(), "shape", "memory", "mode", "kernel", "us", "TFLOP/s",
              "error", "peer", "us", "error", "ratio");
}

void Table::add_to_means(const Row& row) {
  const std::string contender = std::string(row.memory()) + " " + row.peer->name + " " +
                                std::string(row.trial.mode.name) + " " + row.ours.asked +
                                slices_of(row.ours);
  groups_.insert(row.trial.shape.group);
  for (const std::string& group : std::set<std::string>{row.trial.shape.group, kAllGroups}) {
    Mean& mean = means_[{contender, group}];
    mean.log_sum += std::log(row.ratio());
    if (row.ratio() < mean.worst) mean.worst_data = row.trial.shape.data;
    mean.worst = std::min(mean.worst, row.ratio());
    ++mean.count;
  }
}

void Table::add(const std::string& progress, const Trial& trial, const Measurement& measurement) {
  for (const Row& row : rows_of(trial, measurement)) {
    print_row(progress, row);
    if (row.peer != nullptr && row.ours.deviation.is_right()) add_to_means(row);
  }
  if (trial.shape.data.kind == Data::mixed && !measurement.ours.empty()) print_recipes(trial.shape);
  const std::vector<Result>& rivals = measurement.ours;
  const auto planned = std::ranges::find_if(
      rivals, [](const Result& result) { return result.asked == "auto" && result.slices == 0; });
  if (trial.memory == Memory::device && planned != rivals.end() && rivals.size() > 1) {
    regrets_[std::string(trial.mode.name)].push_back(
        planned->microseconds / std::ranges::min(rivals, {}, &Result::microseconds).microseconds);
  }
}

void Table::print_means() const {
  if (std::ranges::any_of(means_, [](const auto& entry) { return entry.second.count > 1; })) {
    std::puts("\ngeometric means of the ratio");
    for (const auto& [key, mean] : means_) {
      const auto& [contender, group] = key;
      if (groups_.size() == 1 && group != kAllGroups) continue;
      const std::string culprit = shows_data_ ? "  worst on " + to_string(mean.worst_data) : "";
      std::printf("  %-58s %6.3f  worst %6.3f  of %d%s\n",
                  (contender + " " + printable(group)).c_str(), std::exp(mean.log_sum / mean.count),
                  mean.worst, mean.count, culprit.c_str());
    }
  }
  for (const auto& [mode, regrets] : regrets_) {
    std::printf(
        "%s: the planner's choice takes %.3f times the best kernel on average, %.3f at worst\n",
        mode.c_str(),
        std::accumulate(regrets.begin(), regrets.end(), 0.0) / static_cast<double>(regrets.size()),
        std::ranges::max(regrets));
  }
}

}  // namespace fastgemm::bench
