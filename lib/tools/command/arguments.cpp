#include "tools/command/arguments.h"

#include <fmt/core.h>

#include <algorithm>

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
  arguments.program = program.data();
  return arguments;
}

std::string describe_arguments() {
  Arguments unused;
  return describe_flags(flags_for(unused, true));
}

}  // namespace fastgemm::command
