// The benchmark's table on standard output, and the means below it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/bench/row.h"

namespace fastgemm::bench {

class Table {
 public:
  // Prints the headings.
  explicit Table(bool shows_data);

  // `progress` starts each row.
  void add(const std::string& progress, const Trial& trial, const Measurement& measurement);

  void print_means() const;

 private:
  struct Mean {
    double log_sum = 0;
    double worst = INFINITY;
    Dataset worst_data;
    int count = 0;
  };

  std::string data_cell(const std::string& text) const;
  void print_row(const std::string& progress, const Row& row) const;
  void add_to_means(const Row& row);

  bool shows_data_;
  std::set<std::string> groups_;
  std::map<std::pair<std::string, std::string>, Mean> means_;  // by contender and group
  std::map<std::string, std::vector<double>> regrets_;  // the planner's time over the best, by mode
};

}  // namespace fastgemm::bench
