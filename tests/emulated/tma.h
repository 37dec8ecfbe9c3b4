// TMA's copies of boxes. A load spoils its target at once, and delivers when no thread can go on.
// A store reaches global memory only when its thread waits for it.
#pragma once

#include "emulated/mbarrier.h"

namespace fastgemm::emulation {

// The index in each of a tensor map's dimensions, the contiguous one first.
using Corner = std::array<int, 3>;

// `map` is what the stand-in for cuTensorMapEncodeTiled made. The box lands at the same place, and
// signals the same barrier, in block `rank` of the cluster.
void load_box(void* to, const void* map, Corner corner, Mbarrier& arrived, int rank);

void store_box(const void* map, Corner corner, const void* from);
void wait_for_stores(int pending);

}  // namespace fastgemm::emulation
