#include "runtime/cpu_share.h"

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

#include "core/text.h"

namespace fastgemm {
namespace {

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

}  // namespace

CpuShare find_cpu_share(const Environment& variable, Cores cores) {
  const auto number = [&](const char* name, int least) {
    const char* const value = variable(name);
    return value != nullptr ? parse_int(trimmed(value), least, INT_MAX) : std::nullopt;
  };
  CpuShare share;
  int ranks = 1;
  for (const auto& [rank_name, size_name] : kLaunchers) {
    share.local_rank = number(rank_name, 0);
    if (!share.local_rank) continue;
    ranks = number(size_name, 1).value_or(1);
    break;
  }
  share.cores = std::max(1, std::min(cores.allowed, cores.online / ranks));
  return share;
}

}  // namespace fastgemm
