// `fastgemm bench`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fastgemm::bench {

inline constexpr std::string_view kHelp = R"(usage: fastgemm bench SHAPES... [OPTION]...
Checks and times fastgemm beside cuBLAS and the CPU's BLAS, where those can be loaded.

SHAPES, of column-major matrices:
  MxNxK[:OP][:BATCH]  as in 4096x4096x4096, 512x8x64:TN or 64x64x64:1000
  FILE                CSV with the columns m, n, k and, if wanted, group, transa, transb,
                      batch, fastgemm_data
  random:SEED:COUNT   made-up shapes

options, in which a LIST is separated by commas:
  --memory LIST   where the matrices are: device, host (default: both for typed shapes, device
                  for the others or with --kernel, --split-k or --peer, and host without a GPU)
  --mode LIST     fp32, strict, tf32, f16, bf16 (default: all, but fp32 in host memory)
  --peer LIST     cublas, blas, cutlass, or none (default: cublas and blas, if they are there)
  --device NAME   where calls on host memory run: auto, gpu or cpu
  --group LIST    only these groups of the file
  --data LIST     normal (default), uniform, positive, lognormal, opposed, one_hot, ...;
                  mixed:SEED mixes kinds of rows, and mixed:FIRST:COUNT tries many seeds
  --kernel LIST   auto (default), a family, a kernel's name, PREFIX*, or all
  --split-k LIST  slices of k to force; 0 leaves it to the planner (default), and
                  sweep tries each count that the planner weighs for a named kernel
  --rounds N      timed batches of calls, whose median counts (default: 7)
  --batch-us N    about how long a batch lasts (default: 3000)
  --csv FILE      also write the rows there
)";

// Returns 0 if every shape was measured and right, 1 if not, and 2 for a mistake in the input.
int run(const std::vector<std::string>& words);

}  // namespace fastgemm::bench
