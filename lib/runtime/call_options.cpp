#include "runtime/call_options.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "core/error.h"

namespace fastgemm {
namespace {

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
  if (given.workspace == nullptr && given.workspace_size != 0) {
    throw ArgumentError("options.workspace = NULL, but options.workspace_size is not 0");
  }
  defaults.workspace = {static_cast<std::byte*>(given.workspace), given.workspace_size};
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
