// sm_90a's wgmma for unsigned bytes.
#pragma once

#include "kernels/ptx/wgmma.cuh"

namespace fastgemm::ptx {

// clang-format off
#define FASTGEMM_INTEGERS_4(i) "+r"(sums[i]), "+r"(sums[(i) + 1]), "+r"(sums[(i) + 2]), "+r"(sums[(i) + 3])
#define FASTGEMM_INTEGERS_16(i) FASTGEMM_INTEGERS_4(i), FASTGEMM_INTEGERS_4((i) + 4), FASTGEMM_INTEGERS_4((i) + 8), FASTGEMM_INTEGERS_4((i) + 12)
#define FASTGEMM_INTEGERS_64(i) FASTGEMM_INTEGERS_16(i), FASTGEMM_INTEGERS_16((i) + 16), FASTGEMM_INTEGERS_16((i) + 32), FASTGEMM_INTEGERS_16((i) + 48)

// sums (64 x 256) += a * b over 32 k. Both are descriptors of K-major tiles.
FASTGEMM_DEVICE void wgmma_bytes(std::uint32_t (&sums)[128], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {" FASTGEMM_NAMES_128 "}, %128, %129, 1;"
               : FASTGEMM_INTEGERS_64(0), FASTGEMM_INTEGERS_64(64) : "l"(a), "l"(b));
}
// clang-format on

}  // namespace fastgemm::ptx
