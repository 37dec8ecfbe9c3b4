// Queues a product of doubles or complex doubles as products of residues, with its guard.
#pragma once

#include "core/symmetry.h"
#include "kernels/launch.h"
#include "schemes/residues/cut.h"

namespace fastgemm::schemes::residues {

// All that decides a result's bits, beside the arguments.
struct Settings {
  bool uses_wgmma = false;
  // If the guard marks a larger share of a product's tiles, FP64 alone is faster, and does it all.
  float most_marked = 1;
  // The guard multiplies each error by this, which covers the roundings in its own sums.
  float margin = 1.001F;
};

// The workspace must start on 256 bytes, and hold the cut's layout.
void run_passes(const Problem& problem, const Settings& settings, const Cut& cut, void* workspace,
                const Queue& queue);

}  // namespace fastgemm::schemes::residues
