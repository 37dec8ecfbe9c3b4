#include "cublas/environment.h"

#include <cstdlib>
#include <string_view>

#include "cublas/workspaces.h"

namespace fastgemm::cublas {
namespace {

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_on(const char* name) { return !variable(name).empty() && variable(name) != "0"; }

// The variable is :KiB:count.
bool configures_tiny_workspace() {
  const std::string_view config = variable("CUBLAS_WORKSPACE_CONFIG");
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a C string
  return config.starts_with(':') &&
         is_tiny_workspace(std::strtoull(config.data() + 1, nullptr, 10) << 10);
}

const char* objection() {
  if (is_on("CUBLAS_EMULATE_SINGLE_PRECISION")) return "an emulation mode";
  if (is_on("CUBLAS_BATCH_INVARIANCE_FLAGS")) return "batch invariance";
  return configures_tiny_workspace() ? kTinyWorkspace : nullptr;
}

}  // namespace

Environment read_environment() {
  const std::string_view tf32 = variable("NVIDIA_TF32_OVERRIDE");
  return {objection(), tf32 == "0" || tf32 == "1" ? std::optional(tf32 == "1") : std::nullopt,
          is_on("CUBLAS_EMULATE_DOUBLE_PRECISION")};
}

}  // namespace fastgemm::cublas
