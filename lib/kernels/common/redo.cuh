// For kernels that multiply a tile again, another way, if some of its sums are not finite.
#pragma once

#include <cfloat>

#include "kernels/common/basics.cuh"

namespace fastgemm {

// `redo()` overwrites all of `sums`. Those that were finite then get their first values back, so
// that no result depends on its neighbours. Meanwhile they wait in memory, to spare registers.
template <int kCount, class Redo>
FASTGEMM_DEVICE void redo_non_finite(float (&sums)[kCount], Redo redo) {
  InMemory<float[kCount]> storage;
  float* const first = storage.get();
#pragma unroll
  for (int i = 0; i < kCount; ++i) first[i] = sums[i];
  redo();
  const float* const kept = storage.get();
#pragma unroll
  for (int i = 0; i < kCount; ++i) sums[i] = fabsf(kept[i]) <= FLT_MAX ? kept[i] : sums[i];
}

}  // namespace fastgemm
