// The benchmark's table, its CSV file, and the geometric means at the end.
#pragma once

#include <fstream>
#include <map>
#include <string>

#include "bench/device_data.h"
#include "bench/shapes.h"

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
  explicit Results(const std::string& csv_file);

  void add(const Result& result);

  // Prints the means, and returns whether there were results and all were right.
  bool finish();

 private:
  struct Mean {
    double log_sum = 0;
    double worst = 1e9;
    int count = 0;
  };

  std::ofstream csv_;
  std::map<std::string, Mean> means_;
  int wrong_ = 0;
};

}  // namespace fastgemm::bench
