// The words after `fastgemm run` or `fastgemm compare`.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/flags.h"

namespace fastgemm::command {

struct Arguments {
  using Variable = std::pair<std::string, std::string>;

  std::vector<Variable> variables;  // what the flags ask to set
  std::string json_path;
  char** program = nullptr;  // ends with a null, as argv does
  bool help = false;
  bool version = false;
};

// `words` is the tail of argv. Throws a UsageError.
Arguments parse_arguments(std::span<char*> words, bool comparing);

// One line for each flag.
std::string describe_arguments();

}  // namespace fastgemm::command
