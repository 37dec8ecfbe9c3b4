// The `fastgemm` command.
#include <fastgemm/fastgemm.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "core/message.h"
#include "tools/bench/bench.h"
#include "tools/command/arguments.h"
#include "tools/command/compare.h"
#include "tools/command/launch.h"

namespace fastgemm::command {
namespace {

using tools::UsageError;

constexpr int kUsageStatus = 2;
constexpr int kOwnFailureStatus = 125;  // as for env and timeout

constexpr std::string_view kUsage =
    "usage: fastgemm run [OPTION]... -- PROGRAM...      run it with its products on the GPU\n"
    "       fastgemm compare [OPTION]... -- PROGRAM...  and check each against its own library\n"
    "       fastgemm bench SHAPES... [OPTION]...        time shapes beside cuBLAS and the CPU\n"
    "       fastgemm info                               show devices, settings and kernels\n"
    "       fastgemm --version\n"
    "       fastgemm --help\n";

int print(std::string_view text) {
  fmt::print("{}", text);
  return std::fflush(stdout) == 0 ? 0 : 1;
}

int print_help() {
  return print(
      fmt::format("{}\noptions of run and compare, with the variable that each one "
                  "sets:\n{}\n`fastgemm bench --help` lists the options of bench.\n",
                  kUsage, describe_arguments()));
}

int print_version() { return print(fmt::format("fastgemm {}\n", fastgemm_version())); }

int execute(std::span<char*> words) {
  if (words.empty()) throw UsageError("name a command");
  const std::string_view command = words[0];
  if (command == "run" || command == "compare") {
    const Arguments arguments = parse_arguments(words.subspan(1), command == "compare");
    if (arguments.help) return print_help();
    if (arguments.version) return print_version();
    prepare_environment(arguments);
    if (command == "compare") set_variable("FASTGEMM_COMPARE", "1");
    const bool reports =
        command == "compare" || std::ranges::count(arguments.variables, "FASTGEMM_SUMMARY",
                                                   &Arguments::Variable::first) != 0;
    return reports ? run_with_tally(arguments) : become(arguments.program);
  }
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  if (has("--help") || has("-h") || command == "help") {
    return has("bench") ? print(bench::help_text()) : print_help();
  }
  if (has("--version")) return print_version();
  if (command == "bench") return bench::run(words.subspan(1));
  if (words.size() == 1 && command == "info") return print(fastgemm_info());
  throw UsageError(fmt::format("unknown argument '{}'", words[command == "info" ? 1 : 0]));
}

}  // namespace
}  // namespace fastgemm::command

int main(int argc, char** argv) {
  using namespace fastgemm::command;
  int status = kOwnFailureStatus;
  try {
    status = execute({argv + 1, argv + argc});
  } catch (const UsageError& error) {
    fmt::print(stderr, "fastgemm: {}\n{}", error.what(), kUsage);
    status = kUsageStatus;
  } catch (const std::exception& error) {
    fastgemm::print_message("{}", error.what());
  }
  // Or the library would report that this command made no calls.
  unsetenv("FASTGEMM_COMPARE");
  unsetenv("FASTGEMM_SUMMARY");
  return status;
}
