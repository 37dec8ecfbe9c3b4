// The rounding error of a running sum grows with its length. So a long sum is made in chunks,
// whose totals are added apart.
#pragma once

#include "kernels/common/basics.cuh"

namespace fastgemm {

// Totals are touched so seldom that, where registers are scarce, they can do without.
inline constexpr int kMostTotalsInRegisters = 32;

// `add_chunk(length)` adds the next `length` of `count` terms to `sums`.
template <int kCount, class AddChunk>
FASTGEMM_DEVICE void sum_in_chunks(float (&sums)[kCount], int count, int chunk,
                                   AddChunk add_chunk) {
  Run<float, 4> storage[kCount / 4] = {};
  Run<float, 4> unset[kCount / 4];
  Run<float, 4>* const totals = kCount > kMostTotalsInRegisters ? ptx::opaque(unset) : storage;
#pragma unroll 1
  for (int left = count;; left -= chunk) {
#pragma unroll
    for (float& sum : sums) sum = 0;
    add_chunk(least(left, chunk));
    if (left != count) {
#pragma unroll
      for (int i = 0; i < kCount; i += 4) {
        const Run<float, 4> total = totals[i / 4];
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i + j] += total.at[j ^ 1];
      }
    }
    if (left <= chunk) return;
      // A vector store pins its values to register banks. In their own order, each sum would share
      // a bank with the value of B that it is multiplied with; so neighbours change places.
#pragma unroll
    for (int i = 0; i < kCount; i += 4)
      totals[i / 4] = {sums[i + 1], sums[i], sums[i + 3], sums[i + 2]};
  }
}

// The same for a loop that cannot be cut into chunks. The totals stay in memory.
template <int kCount>
class LongSum {
 public:
  // Moves `sums` to the totals after every `chunk`-th term. The caller counts the `terms`, since
  // a count in this object would be in memory too.
  FASTGEMM_DEVICE void after_term(float (&sums)[kCount], int terms, int chunk) {
    if (terms % chunk != 0) return;
    if (terms != chunk) add_totals(sums);
    float* const totals = ptx::opaque(totals_);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      totals[i] = sums[i];
      sums[i] = 0;
    }
  }

  FASTGEMM_DEVICE void finish(float (&sums)[kCount], int terms, int chunk) {
    if (terms >= chunk) add_totals(sums);
  }

 private:
  FASTGEMM_DEVICE void add_totals(float (&sums)[kCount]) {
    const float* const totals = ptx::opaque(totals_);
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] += totals[i];
  }

  float totals_[kCount];
};

}  // namespace fastgemm
