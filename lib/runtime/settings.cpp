#include "runtime/settings.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <optional>

#include "core/error.h"
#include "core/text.h"

namespace fastgemm {
namespace {

template <class Choice, std::size_t kCount>
std::optional<Choice> parse_choice(std::string_view text,
                                   const std::array<std::string_view, kCount>& names) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) return std::nullopt;
  return static_cast<Choice>(found - names.begin());
}

// A whole number of bytes, or of k, m or g, which may be spelled mb or mib and are powers of 1024.
std::optional<std::size_t> parse_bytes(std::string_view text) {
  std::size_t count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc()) return std::nullopt;
  const std::string_view unit = trimmed(text.substr(static_cast<std::size_t>(rest - text.data())));
  if (unit.empty() || unit == "b") return count;
  const std::size_t power = std::string_view("kmg").find(unit[0]);
  const std::string_view ending = unit.substr(1);
  if (power == std::string_view::npos || !(ending.empty() || ending == "b" || ending == "ib") ||
      __builtin_mul_overflow(count, std::size_t{1} << 10 * (power + 1), &count)) {
    return std::nullopt;
  }
  return count;
}

std::optional<int> parse_number(std::string_view text, int least, int most) {
  int number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc() && rest == text.data() + text.size();
  return whole && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  return parse_choice<bool>(text, std::array<std::string_view, 2>{"0", "1"});
}

// The variables in which launchers give a process's rank and the number of ranks on its machine.
// Slurm's is last, since mpirun's ranks inherit it from the allocation.
constexpr std::array<std::array<const char*, 2>, 6> kLaunchers{{
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
}};

void share_machine(const std::function<const char*(const char*)>& variable, Cores cores,
                   Settings& settings) {
  const auto number = [&](const char* name, int least) {
    const char* const value = variable(name);
    return value != nullptr ? parse_number(trimmed(value), least, INT_MAX) : std::nullopt;
  };
  int ranks = 1;
  for (const auto& [rank_name, size_name] : kLaunchers) {
    settings.local_rank = number(rank_name, 0);
    if (!settings.local_rank) continue;
    ranks = number(size_name, 1).value_or(1);
    break;
  }
  constexpr int kThreadsToFillLink = 16;
  settings.cpu_cores = std::max(1, std::min(cores.allowed, cores.online / ranks));
  settings.staging.threads = std::min(settings.cpu_cores, kThreadsToFillLink);
}

Cores count_cores() {
  const auto online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  cpu_set_t allowed;
  return {sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online,
          online};
}

}  // namespace

Settings parse_settings(const std::function<const char*(const char*)>& variable, Cores cores,
                        const std::function<void(const std::string&)>& complain) {
  const auto read = [&](const char* name, auto& setting, std::string_view valid, auto parse) {
    const char* const value = variable(name);
    if (value == nullptr || trimmed(value).empty()) return;
    if (const auto parsed = parse(normalised(value))) {
      const auto& good = *parsed;
      setting = good;
    } else {
      complain(std::string("ignoring ") + name + "=" + value + "; use " + std::string(valid));
    }
  };
  Settings result;
  share_machine(variable, cores, result);
  CallOptions& defaults = result.defaults;
  read("FASTGEMM_DEVICE", defaults.placement, "auto, gpu or cpu",
       [](std::string_view text) { return parse_choice<Placement>(text, kPlacementNames); });
  read("FASTGEMM_MATH", defaults.math, "fp32, strict or tf32",
       [](std::string_view text) { return parse_choice<Math>(text, kMathNames); });
  read("FASTGEMM_KERNEL", defaults.request.filter, kKernelFilterChoices, parse_kernel_filter);
  read("FASTGEMM_WORKSPACE", defaults.request.workspace_limit, "a size such as 0, 256M or 2G",
       parse_bytes);
  const auto bytes_from = [](std::size_t least) {
    return [=](std::string_view text) {
      const std::optional<std::size_t> bytes = parse_bytes(text);
      return bytes >= least ? bytes : std::nullopt;
    };
  };
  read("FASTGEMM_PINNED_MEMORY", result.staging.pinned_bytes, "a size of 8K or more, such as 64M",
       bytes_from(kLeastPinnedBytes));
  read("FASTGEMM_DEVICE_MEMORY", result.staging.device_bytes, "a size above 0, such as 256M or 2G",
       bytes_from(1));
  read("FASTGEMM_THREADS", result.staging.threads, "a number from 1 to 256",
       [](std::string_view text) { return parse_number(text, 1, 256); });
  read("FASTGEMM_GPU", result.gpu, "a card's number from `fastgemm info`",
       [](std::string_view text) { return parse_number(text, 0, INT_MAX); });
  read("FASTGEMM_LOG", result.log, "0 or 1", parse_switch);
  read("FASTGEMM_COMPARE", result.compare, "0 or 1", parse_switch);
  if (const char* const library = variable("FASTGEMM_HOST_BLAS")) {
    result.host_blas = trimmed(library);
  }
  return result;
}

const Settings& settings() {
  // Never freed, since calls may come from exit handlers. secure_getenv keeps a set-user-ID program
  // from loading a library of the user's choice.
  static const auto* const current =
      new Settings(parse_settings(secure_getenv, count_cores(), print_message));
  return *current;
}

}  // namespace fastgemm
