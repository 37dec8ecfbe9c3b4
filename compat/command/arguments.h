// The words after `fastgemm run` or `fastgemm compare`.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace fastgemm::command {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arguments {
  std::vector<std::pair<std::string, std::string>> variables;  // what the flags ask to set
  std::string json_path;
  char** program = nullptr;  // ends with a null, as argv does
  bool help = false;
  bool version = false;
};

// `words` is the tail of argv.
Arguments parse_arguments(std::span<char*> words, bool comparing);

// One line for each flag that mirrors a setting.
std::string describe_flags();

}  // namespace fastgemm::command
