#include "arguments.h"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>
#include <string_view>

#include "core/text.h"
#include "runtime/settings.h"

namespace fastgemm::command {
namespace {

struct Flag {
  std::string_view name;
  std::string_view value;  // empty for a switch
  std::string_view variable;
  std::string_view meaning;
};

constexpr auto kFlags = std::to_array<Flag>({
    {"--device", "auto|gpu|cpu", "FASTGEMM_DEVICE", "where calls on host memory run"},
    {"--math", "fp32|strict|tf32", "FASTGEMM_MATH", "the arithmetic of sgemm"},
    {"--kernel", "NAME", "FASTGEMM_KERNEL", "force a family of kernels, or one kernel"},
    {"--gpu", "N", "FASTGEMM_GPU", "the card, instead of one chosen by MPI rank"},
    {"--device-memory", "SIZE", "FASTGEMM_DEVICE_MEMORY", "cap on the card's memory, as in 2G"},
    {"--pinned-memory", "SIZE", "FASTGEMM_PINNED_MEMORY", "cap on pinned host memory"},
    {"--workspace", "SIZE", "FASTGEMM_WORKSPACE", "cap on the kernels' scratch memory"},
    {"--threads", "N", "FASTGEMM_THREADS", "threads that copy to and from the card"},
    {"--host-blas", "LIBRARY", "FASTGEMM_HOST_BLAS", "the BLAS for the CPU"},
    {"--log", "", "FASTGEMM_LOG", "print one line for each call"},
});

// By the library's own rules, but a mistyped flag stops the command rather than being ignored.
void check_value(const Flag& flag, const std::string& value) {
  parse_settings(
      [&](const char* variable) { return variable == flag.variable ? value.c_str() : nullptr; },
      {1, 1},
      [&](const std::string& complaint) {
        throw UsageError(std::string(flag.name) + " cannot be '" + value + "'" +
                         complaint.substr(complaint.rfind("; use ")));
      });
}

}  // namespace

Arguments parse_arguments(std::span<char*> words, bool comparing) {
  Arguments result;
  while (!words.empty() && words[0][0] == '-') {
    const std::string_view word = words[0];
    words = words.subspan(1);
    if (word == "--") break;
    result.help = word == "--help" || word == "-h";
    result.version = word == "--version";
    if (result.help || result.version) return result;

    const std::string name(word.substr(0, word.find('=')));
    const auto take_value = [&](bool is_switch) {
      std::string value = is_switch ? "1" : "";
      if (name.size() < word.size()) {
        value = word.substr(name.size() + 1);
      } else if (!is_switch && !words.empty() && std::string_view(words[0]) != "--") {
        value = words[0];
        words = words.subspan(1);
      }
      if (trimmed(value).empty()) throw UsageError(name + " needs a value");
      return value;
    };
    if (comparing && name == "--json") {
      result.json_path = take_value(false);
      continue;
    }
    const auto* const flag = std::ranges::find(kFlags, name, &Flag::name);
    if (flag == kFlags.end()) throw UsageError("unknown option '" + name + "'");
    const std::string value = take_value(flag->value.empty());
    check_value(*flag, value);
    result.variables.emplace_back(flag->variable, value);
  }
  if (words.empty()) throw UsageError("name a program to run");
  result.program = words.data();
  return result;
}

std::string describe_flags() {
  std::ostringstream out;
  for (const Flag& flag : kFlags) {
    out << "  " << std::left << std::setw(25)
        << std::string(flag.name) + " " + std::string(flag.value) << flag.meaning << " ("
        << flag.variable << ")\n";
  }
  return out.str();
}

}  // namespace fastgemm::command
