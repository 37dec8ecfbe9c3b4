// The benchmark's table, its CSV file, and the geometric means at the end.
#pragma once

#include <fstream>
#include <map>
#include <string>

#include "bench/device_data.h"
#include "bench/shapes.h"
#include "plan/device_info.h"

namespace fastgemm::bench {

struct Result {
  Shape shape;
  std::string mode;
  std::string asked;  // what the command line forced
  int slices;
  std::string kernel;
  double microseconds;
  double peer_microseconds;
  Deviation deviation;
  Deviation peer_deviation;

  bool right() const { return deviation.of_bound <= 1; }
};

class Results {
 public:
  Results(const std::string& csv_file, std::string peer, const DeviceInfo& card);

  // All the results for one shape and mode.
  void add(const std::vector<Result>& rivals);

  // Prints the means, and returns whether there were results and all were right.
  bool finish();

 private:
  struct Mean {
    double log_sum = 0;
    double worst = 1e9;
    int count = 0;
  };

  void add(const Result& result);

  std::string peer_;
  const DeviceInfo& card_;
  std::map<std::string, std::vector<double>> regrets_;  // the planner's time over the best, by mode
  std::ofstream csv_;
  std::map<std::string, Mean> means_;
  int wrong_ = 0;
};

}  // namespace fastgemm::bench
