#include "runtime/cpu_share.h"

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

#include "core/text.h"

namespace fastgemm {
namespace {

// The variables in which launchers give a process's rank and the number of ranks on its machine.
// Slurm's count only without these, since mpirun's ranks inherit them from the allocation.
constexpr std::array<std::array<const char*, 2>, 5> kLaunchers{{
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
}};

// The variables in which users limit a BLAS's threads. A library's own comes before OpenMP's.
constexpr std::array kThreadLimits{"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS",
                                   "BLIS_NUM_THREADS", "OMP_NUM_THREADS"};

// Entry `node` of a list as Slurm writes it, in which "2(x3),1" is 2, 2, 2, 1. OMP_NUM_THREADS is a
// list too, with an entry for each level of nesting.
std::optional<int> entry_of(const char* variable, int node) {
  std::string_view list = trimmed(variable != nullptr ? variable : "");
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), item.size() + 1));
    const std::size_t bracket = item.find("(x");
    std::optional<int> repeats = 1;
    if (bracket != std::string_view::npos)
      repeats = parse_int(item.substr(bracket + 2, item.size() - bracket - 3), 1, INT_MAX);
    if (!repeats) break;
    if (node < *repeats) return parse_int(item.substr(0, bracket), 1, INT_MAX);
    node -= *repeats;
  }
  return std::nullopt;
}

}  // namespace

CpuShare find_cpu_share(const Environment& variable, Cores cores) {
  const auto number = [&](const char* name, int least) {
    const char* const value = variable(name);
    return value != nullptr ? parse_int(trimmed(value), least, INT_MAX) : std::nullopt;
  };
  const int node = number("SLURM_NODEID", 0).value_or(0);
  // Only srun sets the step's count. The job's is also set for a lone process in a batch script.
  CpuShare share{.local_rank = number("SLURM_LOCALID", 0)};
  int ranks = entry_of(variable("SLURM_STEP_TASKS_PER_NODE"), node).value_or(1);
  for (const auto& [rank_name, size_name] : kLaunchers) {
    if (!number(rank_name, 0)) continue;
    share.local_rank = number(rank_name, 0);
    ranks = number(size_name, 1).value_or(1);
    break;
  }
  const int of_job = entry_of(variable("SLURM_JOB_CPUS_PER_NODE"), node).value_or(cores.online);
  const int of_all_ranks = std::min(cores.online, number("SLURM_CPUS_ON_NODE", 1).value_or(of_job));
  share.cores = std::max(1, std::min(cores.allowed, of_all_ranks / ranks));
  for (const char* name : kThreadLimits) {
    if (const std::optional<int> limit = entry_of(variable(name), 0)) {
      share.cores = std::min(share.cores, *limit);
      break;
    }
  }
  return share;
}

}  // namespace fastgemm
