#include "tools/command/arguments.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "core/text.h"
#include "runtime/settings.h"

namespace fastgemm::command {
namespace {

using tools::Flag;
using tools::UsageError;

// By the library's own rules, but a mistyped flag stops the command rather than being ignored.
Flag flag_for(const Setting& setting, Arguments& arguments) {
  const auto apply = [&](const std::string& value) {
    Settings unused;
    if (!setting.parse(trimmed(value), unused)) {
      throw UsageError(
          fmt::format("{} cannot be '{}'; use {}", setting.flag, value, setting.choices));
    }
    arguments.variables.emplace_back(setting.variable, value);
  };
  return {setting.flag, setting.value_name != nullptr ? setting.value_name : "",
          fmt::format("{} ({})", setting.meaning, setting.variable), apply};
}

std::vector<Flag> flags_for(Arguments& arguments, bool comparing) {
  std::vector<Flag> flags;
  for (const Setting& setting : all_settings()) {
    if (setting.flag != nullptr) flags.push_back(flag_for(setting, arguments));
  }
  if (comparing) {
    flags.push_back({"--json", "FILE", "for compare: also write JSON",
                     [&](const std::string& path) { arguments.json_path = path; }});
  }
  return flags;
}

bool is_a_program(const std::string& word) {
  if (word.find('/') != std::string::npos) return true;
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / word).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace

Arguments parse_arguments(std::span<char*> words, bool comparing) {
  Arguments arguments;
  std::vector<Flag> flags = flags_for(arguments, comparing);
  for (const char* name : {"--help", "-h"})
    flags.push_back({name, "", "", [&](const std::string&) { arguments.help = true; }});
  flags.push_back({"--version", "", "", [&](const std::string&) { arguments.version = true; }});
  const std::vector<std::string> rest = parse_flags(words, flags, tools::FlagsAre::first);
  if (arguments.help || arguments.version) return arguments;

  const bool has_separator = !rest.empty() && rest[0] == "--";
  const std::span<char*> program = words.last(rest.size() - (has_separator ? 1 : 0));
  if (program.empty()) throw UsageError("name a program to run");
  // `--` may be left out, and a program may have one of its own, as in `git log -- file`.
  if (!has_separator && std::ranges::count(rest, "--") != 0 && !is_a_program(rest[0])) {
    throw UsageError(
        fmt::format("'{}' stands before --, but is neither an option nor a program", rest[0]));
  }
  arguments.program = program.data();
  return arguments;
}

std::string describe_arguments() {
  Arguments unused;
  return describe_flags(flags_for(unused, true));
}

}  // namespace fastgemm::command
