// Adds up slices of k inside a cluster, which spares a second kernel and its workspace.
//
// The cluster has a single tile, so the rings are free once its blocks have multiplied. Each strip
// of 16 rows has one block as its owner. All blocks send their sums into its ring, and it adds them
// in the order of k.
#pragma once

#include "kernels/wgmma/ring.cuh"

namespace fastgemm {

// Returns whether this warp has its strip's totals. `last` then has the sums of the last slice.
template <class Config, int kCount>
FASTGEMM_DEVICE bool sum_in_cluster(Consumer<Config>& consumer, int slices, float (&sums)[kCount],
                                    float (&last)[kCount]) {
  using Strip = Run<float, 4>[kCount / 4][kWarpSize];
  static_assert(round_up(Config::kWarps, 3) * sizeof(Strip) <= sizeof(Ring<Config>::stages) &&
                kMostWgmmaClusterSlices == 4);
  if (slices == 1) return true;
  Ring<Config>& ring = consumer.ring;
  const int rank = ptx::cluster_rank();
  const int owner = consumer.warp % slices;
  Strip* const strips = &memory_as<Strip>(ring.stages) + (consumer.warp - owner);
  ptx::Barrier& gathered = ring.gathered[consumer.warp];

  if (rank == owner && lane_index() == 0)
    gathered.arrive_expecting(slices * static_cast<int>(sizeof(Strip)));
  __syncwarp();
  if (lane_index() < slices) ring.drained.arrive_in_block(lane_index());
  ring.drained.wait(0);
#pragma unroll
  for (int i = 0; i < kCount; i += 4)
    gathered.send_to_block(owner, &strips[rank][i / 4][lane_index()], &sums[i]);
  if (rank != owner) return false;

  gathered.wait(0);
  const auto read = [&](int slice) {
#pragma unroll
    for (int i = 0; i < kCount; i += 4) {
      const Run<float, 4> run = strips[slice][i / 4][lane_index()];
#pragma unroll
      for (int j = 0; j < 4; ++j) last[i + j] = run.at[j];
    }
  };
  read(0);
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] = last[i];
#pragma unroll 1
  for (int slice = 1; slice == 1 || slice < slices; ++slice) {
    read(slice);
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] += last[i];
  }
  return true;
}

}  // namespace fastgemm
