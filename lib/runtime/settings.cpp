#include "runtime/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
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

// Options number their choices from 1, since 0 means the default.
template <class Choice>
void apply_choice(Choice& choice, int value, const char* field, const char* prefix) {
  if (value < 0 || value > 3) {
    throw ArgumentError(std::string("options.") + field + " = " + std::to_string(value) +
                        ", but it must be one of the " + prefix + " constants");
  }
  if (value != 0) choice = static_cast<Choice>(value - 1);
}

}  // namespace

Settings parse_settings(const std::function<const char*(const char*)>& variable,
                        const std::function<void(const std::string&)>& complain) {
  const auto read = [&](const char* name, auto& setting, std::string_view valid, auto parse) {
    const char* const value = variable(name);
    if (value == nullptr || trimmed(value).empty()) return;
    if (const auto parsed = parse(normalised(value))) {
      setting = *parsed;
    } else {
      complain(std::string("ignoring ") + name + "=" + value + "; use " + std::string(valid));
    }
  };
  Settings result;
  CallOptions& defaults = result.defaults;
  read("FASTGEMM_DEVICE", defaults.placement, "auto, gpu or cpu",
       [](std::string_view text) { return parse_choice<Placement>(text, kPlacementNames); });
  read("FASTGEMM_MATH", defaults.math, "fp32, strict or tf32",
       [](std::string_view text) { return parse_choice<Math>(text, kMathNames); });
  read("FASTGEMM_KERNEL", defaults.request.filter, kKernelFilterChoices, parse_kernel_filter);
  read("FASTGEMM_WORKSPACE", defaults.request.workspace_limit, "a size such as 0, 256M or 2G",
       parse_bytes);
  read("FASTGEMM_LOG", result.log, "0 or 1", [](std::string_view text) {
    return parse_choice<bool>(text, std::array<std::string_view, 2>{"0", "1"});
  });
  if (const char* const library = variable("FASTGEMM_HOST_BLAS"))
    result.host_blas = trimmed(library);
  return result;
}

const Settings& settings() {
  // Never freed, since calls may come from exit handlers. secure_getenv keeps a set-user-ID program
  // from loading a library of the user's choice.
  static const auto* const current = new Settings(parse_settings(secure_getenv, print_message));
  return *current;
}

CallOptions apply_options(CallOptions defaults, const fastgemm_options* options) {
  if (options == nullptr) return defaults;
  constexpr std::size_t kSmallest = offsetof(fastgemm_options, stream) + sizeof(void*);
  if (options->size < kSmallest) {
    throw ArgumentError("options.size = " + std::to_string(options->size) +
                        ", but it must be sizeof(fastgemm_options)");
  }
  fastgemm_options given{};
  std::memcpy(&given, options, std::min(options->size, sizeof given));

  defaults.stream = given.stream;
  apply_choice(defaults.math, given.math, "math", "FASTGEMM_MATH");
  apply_choice(defaults.placement, given.device, "device", "FASTGEMM_DEVICE");
  if (given.workspace_limit != 0) defaults.request.workspace_limit = given.workspace_limit;
  if (given.split_k < 0) {
    throw ArgumentError("options.split_k = " + std::to_string(given.split_k) +
                        ", but it must be 0 or more");
  }
  defaults.request.slices = given.split_k;
  if (given.kernel != nullptr && given.kernel[0] != '\0') {
    const std::optional<KernelFilter> filter = parse_kernel_filter(given.kernel);
    if (!filter) {
      throw ArgumentError(std::string("options.kernel = \"") + given.kernel +
                          "\", but it must be " + std::string(kKernelFilterChoices));
    }
    defaults.request.filter = *filter;
  }
  return defaults;
}

}  // namespace fastgemm
