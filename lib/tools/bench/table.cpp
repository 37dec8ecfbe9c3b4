#include "tools/bench/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "tools/bench/fields.h"

namespace fastgemm::bench {
namespace {

constexpr const char* kAllGroups = "(all)";

std::string slices_of(const Result& result) {
  return result.slices == 0 ? "" : "/" + std::to_string(result.slices);
}

void print_recipes(const Shape& shape) {
  const Generator generator = generator_of(shape);
  fmt::print("{:>7} rows of A: {}; columns of B: {}\n", "",
             describe(generator.mixture(input_a(shape).is_b)),
             describe(generator.mixture(input_b(shape).is_b)));
}

}  // namespace

std::string Table::data_cell(const std::string& text) const {
  constexpr std::size_t kWidth = 18;
  return shows_data_ ? text + std::string(kWidth + 1 - std::min(kWidth, text.size()), ' ') : "";
}

void Table::print_row(const std::string& progress, const Row& row) const {
  const Result& ours = row.ours;
  fmt::print("{:<7} {:<8} {}{:<20} {:<6} {:<6} {:<30} {:9.1f} {:8.3f} {:8.1e}", progress,
             printable(row.trial.shape.group), data_cell(to_string(row.trial.shape.data)),
             to_string(row.trial.shape) + (row.trial.shape.has_beta ? "+C" : ""), row.memory(),
             row.trial.mode.name, (ours.kernel + slices_of(ours)), ours.microseconds, row.tflops(),
             ours.deviation.in_norm);
  if (row.peer != nullptr) {
    fmt::print("  {:<7} {:9.1f} {:8.1e} {:7.3f}", row.peer->name, row.peer->microseconds,
               row.peer->deviation.in_norm, row.ratio());
  }
  if (!ours.deviation.is_right()) {
    fmt::print("  WRONG: {:.3g} of the bound, {:.3g} of the tolerance in norm",
               ours.deviation.of_bound, ours.deviation.of_tolerance);
  }
  fmt::print("\n");
}

Table::Table(bool shows_data) : shows_data_(shows_data) {
  fmt::print("{:<7} {:<8} {}{:<20} {:<6} {:<6} {:<30} {:>9} {:>8} {:>8}  {:<7} {:>9} {:>8} {:>7}\n",
             "done", "group", data_cell("data"), "shape", "memory", "mode", "kernel", "us",
             "TFLOP/s", "error", "peer", "us", "error", "ratio");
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
    fmt::print("\ngeometric means of the ratio\n");
    for (const auto& [key, mean] : means_) {
      const auto& [contender, group] = key;
      if (groups_.size() == 1 && group != kAllGroups) continue;
      const std::string culprit = shows_data_ ? "  worst on " + to_string(mean.worst_data) : "";
      fmt::print("  {:<58} {:6.3f}  worst {:6.3f}  of {}{}\n", (contender + " " + printable(group)),
                 std::exp(mean.log_sum / mean.count), mean.worst, mean.count, culprit);
    }
  }
  for (const auto& [mode, regrets] : regrets_) {
    fmt::print(
        "{}: the planner's choice takes {:.3f} times the best kernel on average, {:.3f} at worst\n",
        mode,
        std::accumulate(regrets.begin(), regrets.end(), 0.0) / static_cast<double>(regrets.size()),
        std::ranges::max(regrets));
  }
}

}  // namespace fastgemm::bench
