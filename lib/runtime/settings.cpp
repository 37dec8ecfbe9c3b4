#include "runtime/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "core/text.h"

namespace fastgemm {
namespace {

template <class Choice, std::size_t kCount>
std::optional<Choice> parse_choice(std::string_view text,
                                   const std::array<std::string_view, kCount>& names) {
  const auto found = std::find(names.begin(), names.end(), normalised(text));
  if (found == names.end()) return std::nullopt;
  return static_cast<Choice>(found - names.begin());
}

std::optional<bool> parse_switch(std::string_view text) {
  return parse_choice<bool>(text, std::array<std::string_view, 2>{"0", "1"});
}

// A whole number of bytes, or of k, m or g, which may be spelled mb or mib and are powers of 1024.
std::optional<std::size_t> parse_bytes(std::string_view text, std::size_t least) {
  std::size_t count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc()) return std::nullopt;
  const std::string unit = normalised(text.substr(static_cast<std::size_t>(rest - text.data())));
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmg").find(unit[0]);
    const std::string ending = unit.substr(1);
    if (power == std::string_view::npos || !(ending.empty() || ending == "b" || ending == "ib") ||
        __builtin_mul_overflow(count, std::size_t{1} << 10 * (power + 1), &count)) {
      return std::nullopt;
    }
  }
  return count >= least ? std::optional(count) : std::nullopt;
}

std::optional<RoutineSet> parse_routines(std::string_view text) {
  if (normalised(text) == "all") return RoutineSet().set();
  RoutineSet routines;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::size_t routine = routine_named(normalised(text.substr(start, end - start)));
    if (routine == kRoutines.size()) return std::nullopt;
    routines.set(routine);
    start = end + 1;
  }
  return routines;
}

std::string show_routines(const Settings& settings) {
  std::string text;
  for (std::size_t i = 0; i < kRoutines.size(); ++i) {
    if (settings.routines[i])
      text += fmt::format("{}{}", text.empty() ? "" : ",", kRoutines[i].name);
  }
  return settings.routines.all() ? "all" : text;
}

template <class Field, class Value>
bool assign(Field& field, const std::optional<Value>& value) {
  if (value) field = *value;  // NOLINT(bugprone-optional-value-conversion): most fields are plain
  return value.has_value();
}

template <class Names, class Choice>
std::string name_in(const Names& names, Choice choice) {
  return std::string(names[static_cast<std::size_t>(choice)]);
}

using Text = std::string_view;

constexpr std::array<Text, 3> kCublasNames{"auto", "always", "never"};

constexpr auto kSettings = std::to_array<Setting>({
    {"FASTGEMM_DEVICE", "--device", "auto|gpu|cpu", "where calls on host memory run",
     "auto, gpu or cpu",
     [](Text text, Settings& s) {
       return assign(s.defaults.placement, parse_choice<Placement>(text, kPlacementNames));
     },
     [](const Settings& s) { return name_in(kPlacementNames, s.defaults.placement); }},
    {"FASTGEMM_CUBLAS", "--cublas", "auto|always|never", "which cuBLAS calls are served",
     "auto, always or never",
     [](Text text, Settings& s) {
       return assign(s.cublas, parse_choice<CublasPolicy>(text, kCublasNames));
     },
     [](const Settings& s) { return name_in(kCublasNames, s.cublas); }},
    {"FASTGEMM_ROUTINES", "--routines", "LIST", "serve only these, as in sgemm,ssyrk",
     kRoutineChoices,
     [](Text text, Settings& s) { return assign(s.routines, parse_routines(text)); },
     show_routines},
    {"FASTGEMM_WARM", "--warm", nullptr, "start the GPU with the program", "0 or 1",
     [](Text text, Settings& s) { return assign(s.warm, parse_switch(text)); },
     [](const Settings& s) { return std::to_string(int{s.warm}); }},
    {"FASTGEMM_MATH", "--math", "fp32|strict|tf32", "the arithmetic of sgemm and cgemm",
     "fp32, strict or tf32",
     [](Text text, Settings& s) {
       return assign(s.defaults.math, parse_choice<Math>(text, kMathNames));
     },
     [](const Settings& s) { return name_in(kMathNames, s.defaults.math); }},
    {"FASTGEMM_KERNEL", "--kernel", "NAME", "force a family of kernels, or one kernel",
     kKernelFilterChoices,
     [](Text text, Settings& s) {
       return assign(s.defaults.request.filter, parse_kernel_filter(text));
     },
     [](const Settings& s) { return std::string(s.defaults.request.filter.name); }},
    {"FASTGEMM_WORKSPACE", "--workspace", "SIZE", "cap on the kernels' scratch memory",
     "a size such as 0, 256M or 2G",
     [](Text text, Settings& s) {
       return assign(s.defaults.request.workspace_limit, parse_bytes(text, 0));
     },
     [](const Settings& s) {
       return std::to_string(s.defaults.request.workspace_limit.value_or(kDefaultWorkspaceLimit));
     }},
    {"FASTGEMM_DEVICE_MEMORY", "--device-memory", "SIZE", "cap on the GPU's memory, as in 2G",
     "a size above 0, such as 256M or 2G",
     [](Text text, Settings& s) { return assign(s.staging.device_bytes, parse_bytes(text, 1)); },
     [](const Settings& s) {
       return s.staging.device_bytes != 0 ? std::to_string(s.staging.device_bytes) : "";
     }},
    {"FASTGEMM_PINNED_MEMORY", "--pinned-memory", "SIZE", "cap on pinned host memory",
     "a size of 8K or more, such as 64M",
     [](Text text, Settings& s) {
       return assign(s.staging.pinned_bytes, parse_bytes(text, kLeastPinnedBytes));
     },
     [](const Settings& s) { return std::to_string(s.staging.pinned_bytes); }},
    {"FASTGEMM_THREADS", "--threads", "N", "threads that copy to and from the GPU",
     "a number from 1 to 256",
     [](Text text, Settings& s) {
       if (!assign(s.staging.threads, parse_int(text, 1, 256))) return false;
       s.staging.follows_blas = false;
       return true;
     },
     [](const Settings& s) { return std::to_string(s.staging.threads); }},
    {"FASTGEMM_GPU", "--gpu", "N", "the GPU, instead of one chosen by MPI rank",
     "a GPU's number from `fastgemm info`",
     [](Text text, Settings& s) { return assign(s.gpu, parse_int(text, 0, INT_MAX)); },
     [](const Settings& s) { return s.gpu ? std::to_string(*s.gpu) : ""; }},
    {"FASTGEMM_COMPARE", nullptr, nullptr, "check each call against the CPU's BLAS", "0 or 1",
     [](Text text, Settings& s) { return assign(s.compare, parse_switch(text)); },
     [](const Settings& s) { return std::to_string(int{s.compare}); }},
    {"FASTGEMM_SUMMARY", "--summary", nullptr, "at exit, print where calls ran, and why", "0 or 1",
     [](Text text, Settings& s) { return assign(s.prints_summary, parse_switch(text)); },
     [](const Settings& s) { return std::to_string(int{s.prints_summary}); }},
    {"FASTGEMM_LOG", "--log", nullptr, "print one line for each call", "0 or 1",
     [](Text text, Settings& s) { return assign(s.log, parse_switch(text)); },
     [](const Settings& s) { return std::to_string(int{s.log}); }},
    {"FASTGEMM_HOST_BLAS", "--host-blas", "LIBRARY", "the BLAS for the CPU", "a path or a soname",
     [](Text text, Settings& s) { return assign(s.host_blas, std::optional(text)); },
     [](const Settings& s) { return s.host_blas; }},
});

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

Settings parse_settings(const Environment& variable, Cores cores) {
  constexpr int kThreadsToFillLink = 16;
  Settings settings;
  settings.under_command = variable(kUnderCommandVariable) != nullptr;
  settings.cpu = find_cpu_share(variable, cores);
  settings.staging.threads = std::min(settings.cpu.cores, kThreadsToFillLink);
  for (const Setting& setting : kSettings) {
    const char* const value = variable(setting.variable);
    if (value == nullptr || trimmed(value).empty() || setting.parse(trimmed(value), settings))
      continue;
    settings.warnings.push_back(
        fmt::format("ignoring {}={}; use {}", setting.variable, value, setting.choices));
  }
  settings.counts_calls = settings.prints_summary;
  if (const char* const leaf = variable("FASTGEMM_TEST_LEAF"))
    settings.defaults.request.largest_leaf =
        static_cast<std::uint8_t>(parse_int(leaf, 1, 64).value_or(0));
  if (const char* const patience = variable("FASTGEMM_TEST_PATIENCE_MS"))
    settings.patience_seconds = parse_int(patience, 1, INT_MAX).value_or(1) / 1e3;
  return settings;
}

}  // namespace fastgemm
