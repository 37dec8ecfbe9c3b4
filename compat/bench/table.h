// The benchmark's table on standard output, and the means below it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bench/row.h"

namespace fastgemm::bench {

class Table {
 public:
  // Prints the headings.
  Table();

  // `progress` starts each row.
  void add(const std::string& progress, const Trial& trial, const Measurement& measurement);

  void print_means() const;

 private:
  struct Mean {
    double log_sum = 0;
    double worst = INFINITY;
    int count = 0;
  };

  void add_to_means(const Row& row);

  std::set<std::string> groups_;
  std::map<std::pair<std::string, std::string>, Mean> means_;  // by contender and group
  std::map<std::string, std::vector<double>> regrets_;  // the planner's time over the best, by mode
};

}  // namespace fastgemm::bench
