// The settings, and the one table that describes them. The library reads the environment by it,
// `fastgemm info` prints it, and the command makes its flags from it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/routine_table.h"
#include "runtime/call_options.h"
#include "runtime/cpu_share.h"
#include "staging/limits.h"

namespace fastgemm {

// Not a setting: `fastgemm run` and `fastgemm compare` set it.
inline constexpr const char* kUnderCommandVariable = "FASTGEMM_UNDER_COMMAND";

// Which of a program's cuBLAS calls are served: those that gain, all that can be, or none.
enum class CublasPolicy : std::uint8_t { automatic, always, never };

struct Settings {
  CallOptions defaults;
  StagingLimits staging;
  CublasPolicy cublas = CublasPolicy::automatic;
  std::optional<int> gpu;
  bool log = false;
  bool compare = false;
  bool prints_summary = false;
  bool counts_calls = false;  // for a summary
  bool warm = false;
  RoutineSet routines = RoutineSet().set();
  std::string host_blas;
  bool under_command = false;    // whose user wants to hear why the GPU is not used
  double patience_seconds = 30;  // with a worker, if the user insists on the GPU
  CpuShare cpu;
  std::vector<std::string> warnings;  // one for each bad value, which was ignored
};

struct Setting {
  const char* variable;
  const char* flag;        // null if it has none
  const char* value_name;  // for --help; null for a switch
  const char* meaning;
  std::string_view choices;  // for messages
  // Returns false, and changes nothing, for a bad value.
  bool (*parse)(std::string_view text, Settings& settings);
  std::string (*show)(const Settings& settings);
};

std::span<const Setting> all_settings();

Settings parse_settings(const Environment& variable, Cores cores);

}  // namespace fastgemm
