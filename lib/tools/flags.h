// The command line, for every subcommand. This is the only file that sees CLI11, which is slow to
// compile.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace fastgemm::tools {

class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Flag {
  std::string name;
  std::string value_name;  // empty for a switch, whose value is "1" unless one follows a '='
  std::string meaning;
  std::function<void(const std::string& value)> apply;
};

// Whether flags may follow the first word that is not one. After a program's name they are its own.
enum class FlagsAre : bool { anywhere, first };

// Applies the flags, and returns the other words as they were typed. Throws a UsageError.
std::vector<std::string> parse_flags(std::span<char*> words, const std::vector<Flag>& flags,
                                     FlagsAre where);

// For --help.
std::string describe_flags(const std::vector<Flag>& flags);

}  // namespace fastgemm::tools
