#include "tools/flags.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/text.h"

namespace fastgemm::tools {
namespace {

[[noreturn]] void reject_missing_value(std::string_view flag) {
  throw UsageError(fmt::format("{} needs a value", flag));
}

// `if_bare` is CLI11's notation for the value of a switch that has none, which its help would show.
void declare(CLI::App& app, const std::vector<Flag>& flags, const char* if_bare) {
  app.set_help_flag();
  for (const Flag& flag : flags) {
    CLI::Option* const option = flag.value_name.empty()
                                    ? app.add_flag(flag.name + if_bare)
                                    : app.add_option(flag.name)->type_name(flag.value_name);
    option->description(flag.meaning)->take_all();
  }
}

}  // namespace

std::vector<std::string> parse_flags(std::span<char*> words, const std::vector<Flag>& flags,
                                     FlagsAre where) {
  CLI::App app;
  declare(app, flags, "{1}");
  app.allow_extras()->prefix_command(where == FlagsAre::first);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    reject_missing_value(words.back());
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  const std::vector<std::string> rest = app.remaining();
  for (const std::string& word : rest) {
    const bool is_flag = word.starts_with('-') && word != "--";
    if (is_flag)
      throw UsageError(fmt::format("unknown option '{}'", word.substr(0, word.find('='))));
    if (word == "--" || where == FlagsAre::first) break;
  }
  for (const Flag& flag : flags) {
    for (const std::string& value : app.get_option(flag.name)->results()) {
      if (trimmed(value).empty() || value.starts_with("--")) reject_missing_value(flag.name);
      flag.apply(value);
    }
  }
  return rest;
}

std::string describe_flags(const std::vector<Flag>& flags) {
  CLI::App app;
  declare(app, flags, "");
  CLI::Formatter formatter;
  formatter.column_width(30);
  std::string text;
  for (const CLI::Option* option : app.get_options()) text += formatter.make_option(option, false);
  return text;
}

}  // namespace fastgemm::tools
