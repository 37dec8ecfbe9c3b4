// The constants of the cost model. Those that were fitted are in fitted_costs.h.
#pragma once

#include <array>

#include "kernels/catalog.h"

namespace fastgemm {

// Of one main loop in one format, whatever its tile. The defaults serve one that has not been
// fitted yet. Cycles are one multiprocessor's.
struct LoopCost {
  double start_microseconds = 2;
  double efficiency = 0.7;  // a full multiprocessor's share of its instruction's peak rate
  double load_bytes_per_cycle = 60;
  double mn_major_load_factor = 1;
  double misaligned_load_factor = 1.5;  // for lines that start off 16 bytes
  double cut_line_cycles = 1;  // for each k, where the edge cuts off a line of an MN-major tile
  double ragged_load_cycles = 0.01;  // for each k and 64 sums, where loads cannot be whole vectors
  double step_cycles = 30;           // for each tile of k
  double tile_cycles = 500;
  // For each element: of the tile; of C; and more for a C that is read, or is not aligned.
  double sum_cycles = 0.05;
  double store_cycles = 0.05;
  double old_value_cycles = 0.1;
  double ragged_store_cycles = 0.1;
  double cluster_cycles = 0.3;  // for each element of a tile whose slices a cluster adds up
  // A block that has a multiprocessor to itself waits for one thing after another.
  double lone_step_cycles = 300;
  double memory_efficiency = 0.85;
};

struct PassCost {
  double start_microseconds = 2.5;
  double memory_efficiency = 0.75;
  double ragged_factor = 1.1;  // for lines that do not start on 16 bytes
  double skinny_factor = 1.5;  // for lines shorter than a cache line
};

struct SharedCosts {
  PassCost align;
  PassCost transpose;
  PassCost split_k_major;  // both with the repair's launch
  PassCost split_mn_major;
  PassCost reduce;
  double relief = 0.1;      // how much of a partly filled wave's idle time the busy part regains
  double lone_share = 0.5;  // of a block's own work that adds to its waits
  double cache_bytes_per_cycle = 35;  // from the L2 cache, for each multiprocessor
  // Neighbouring blocks get more than that by reading the same tiles, which a cluster's slices do
  // not.
  double cluster_cache_share = 0.75;
  // How much of a loop's misaligned_load_factor shows for lines that start off a cache line, or off
  // a 32-byte sector; and how much of that shows in the time of memory.
  double off_line_share = 0.3;
  double off_sector_share = 0.6;
  double misaligned_memory_share = 0.2;
  double written_byte_factor = 1.2;    // on the time of memory
  double skewed_store_cycles = 0.02;   // for each element of a C whose lines start off a cache line
  double ragged_read_factor = 1.5;     // on old_value_cycles
  double general_store_cycles = 0.15;  // for each element that a fusion takes off a faster store
  double short_sums_factor = 1.3;  // on the time of a large SIMT tile whose running sums are short
  // The CPU's time to make a call, which is what a stream of small products waits for.
  double call_microseconds = 2;
  double launch_microseconds = 2.5;
  double workspace_microseconds = 1.5;
  double tensor_map_microseconds = 0.5;
};

// A bfloat16 kernel is its FP16 twin, instruction for instruction.
constexpr bool have_same_loop(const KernelSpec& one, const KernelSpec& other) {
  const auto twin = [](Format format) { return format == Format::bf16 ? Format::f16 : format; };
  return one.family == other.family && one.style == other.style &&
         twin(one.format) == twin(other.format);
}

// Loops are numbered in the order of their first rows in the catalog.
inline constexpr auto kLoopOfRow = [] {
  std::array<std::size_t, kCatalog.size()> loops{};
  std::size_t count = 0;
  for (std::size_t row = 0; row < kCatalog.size(); ++row) {
    std::size_t first = 0;
    while (!have_same_loop(kCatalog[first], kCatalog[row])) ++first;
    loops[row] = first == row ? count++ : loops[first];
  }
  return loops;
}();

// The name of its first row, without the tile: "wgmma_f16x3_direct".
std::string name_of_loop(std::size_t loop);

struct Costs {
  SharedCosts shared;
  std::array<LoopCost, std::ranges::max(kLoopOfRow) + 1> loops;

  const LoopCost& of(const KernelSpec& spec) const { return loops[kLoopOfRow[row_of(spec)]]; }
};

}  // namespace fastgemm
