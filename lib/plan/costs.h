// The constants of the cost model. Those that were fitted are in fitted_costs.h.
#pragma once

#include <array>

#include "kernels/catalog.h"

namespace fastgemm {

// The defaults serve a kernel that has not been fitted yet. Cycles are one multiprocessor's.
struct KernelCost {
  double start_microseconds = 2;
  // A full multiprocessor's share of the family's peak rate, and its other costs for each tile.
  double efficiency = 0.7;
  double tile_cycles = 800;
  double edge_cycles = 500;  // for a tile that sticks out of C
  double store_bytes_per_cycle = 60;
  double ragged_store_cycles = 0.1;  // for each element of a C whose lines are not aligned
  double load_bytes_per_cycle = 60;
  double relief = 0.1;  // how much of a partly filled wave's idle time the busy part regains

  // A block that has a multiprocessor to itself waits for one thing after another.
  double lone_cycles_per_step = 300;
  double lone_cycles = 2000;
  double lone_load_share = 0.3;  // of the time of its loads
  double lone_edge_factor = 1.1;

  // What the whole GPU can read: from the L2 cache, for each multiprocessor, and from memory.
  double cache_bytes_per_cycle = 35;
  double memory_efficiency = 0.85;

  // Loads take longer where lines start off a cache line, off a 32-byte sector, or off 16 bytes.
  double off_line_factor = 1.2;
  double off_sector_factor = 1.4;
  double ragged_load_factor = 1.5;
  double off_line_memory_share = 0.2;  // how much of that shows in the time of memory, too
  double mn_major_load_factor = 1;
  // For each k, where the edge cuts off a whole line of an MN-major tile, and more if the operand
  // is narrower than one.
  double cut_line_cycles = 1;
  double narrow_line_cycles = 0.5;
};

struct PassCost {
  double start_microseconds = 2.5;
  double memory_efficiency = 0.75;
  double ragged_factor = 1.1;  // for lines that do not start on 16 bytes
  double narrow_factor = 1.5;  // for lines shorter than a cache line
};

struct SharedCosts {
  PassCost align;
  PassCost transpose;
  PassCost split_k_major;  // both with the repair's launch
  PassCost split_mn_major;
  PassCost reduce;
  double skewed_store_factor = 1.2;
  // Of what one kernel writes for the next, this much is half in memory and half in the L2 cache.
  double cache_megabytes = 10;
  // The CPU's time to make a call, which is what a stream of small products waits for.
  double call_microseconds = 2;
  double launch_microseconds = 2.5;
  double workspace_microseconds = 1.5;
  double tensor_map_microseconds = 0.5;
  double short_sums_factor = 1.3;  // on the time of a large SIMT tile whose running sums are short
};

struct Costs {
  SharedCosts shared;
  std::array<KernelCost, kCatalog.size()> kernels;
};

}  // namespace fastgemm
