// The benchmark's rows as CSV. Columns are only ever added, at the end.
#pragma once

#include <fstream>
#include <optional>
#include <string>

#include "kernels/device_info.h"
#include "tools/bench/row.h"

namespace fastgemm::bench {

class CsvFile {
 public:
  // Throws an InputError if the file cannot be created.
  CsvFile(const std::string& path, const std::optional<DeviceInfo>& gpu);

  // Written at once, so that an interrupted run keeps its rows.
  void add(const Row& row);

 private:
  std::string path_;
  std::optional<DeviceInfo> gpu_;
  std::ofstream file_;
};

}  // namespace fastgemm::bench
