// Copies, mostly of 16 bytes, from global to shared memory that bypass the registers. sm_75 has
// none, and copies at once instead.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

#if __CUDA_ARCH__ >= 800

FASTGEMM_DEVICE void copy_async(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(shared_address(to)),
               "l"(from));
}

// Reads only the first `bytes`, and writes zeros after them.
FASTGEMM_DEVICE void copy_async(void* to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
               "l"(from), "r"(bytes));
}

FASTGEMM_DEVICE void copy_async_through_l1(void* to, const void* from, int bytes) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(bytes));
}

FASTGEMM_DEVICE void copy_word_async(void* to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)), "l"(from));
}

// Writes zero unless it `is_valid`.
FASTGEMM_DEVICE void copy_double_async(void* to, const void* from, bool is_valid) {
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(shared_address(to)),
               "l"(from), "r"(is_valid ? 8 : 0));
}

FASTGEMM_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;"); }

// Waits until at most kPending of this thread's groups of copies are unfinished.
template <int kPending>
FASTGEMM_DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

#else

FASTGEMM_DEVICE void copy_async(void* to, const void* from) {
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
}

FASTGEMM_DEVICE void copy_async(void* to, const void* from, int bytes) {
  if (bytes == 16) return copy_async(to, from);
#pragma unroll 1
  for (int i = 0; i < 8; ++i) {
    static_cast<std::uint16_t*>(to)[i] =
        2 * i < bytes ? static_cast<const std::uint16_t*>(from)[i] : std::uint16_t{0};
  }
}

FASTGEMM_DEVICE void copy_async_through_l1(void* to, const void* from, int bytes) {
  copy_async(to, from, bytes);
}

FASTGEMM_DEVICE void copy_word_async(void* to, const void* from) {
  *static_cast<std::uint32_t*>(to) = *static_cast<const std::uint32_t*>(from);
}

FASTGEMM_DEVICE void copy_double_async(void* to, const void* from, bool is_valid) {
  *static_cast<double*>(to) = is_valid ? *static_cast<const double*>(from) : 0;
}

FASTGEMM_DEVICE void commit_copies() {}

template <int kPending>
FASTGEMM_DEVICE void wait_for_copies() {}

#endif

}  // namespace fastgemm::ptx
