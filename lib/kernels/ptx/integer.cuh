// The instructions, from sm_80 on, that the products of residues need beyond the other kernels'.
#pragma once

#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

FASTGEMM_DEVICE std::uint32_t byte_of(std::uint32_t word, int index) {
  return __byte_perm(word, 0, 0x4440 + index);
}

// sum + the dot product of the four unsigned bytes of `a` and of `b`.
FASTGEMM_DEVICE std::uint32_t dot_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
  return __dp4a(a, b, sum);
}

// The lowest byte of each, lowest first.
FASTGEMM_DEVICE std::uint32_t pack_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t c,
                                         std::uint32_t d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

// number % divisor, for a number below 2^23, given 1 / divisor rounded up. Such a number has the
// bits of a subnormal float, and the GPU multiplies those three times as fast as it does integers.
FASTGEMM_DEVICE std::uint32_t remainder(std::uint32_t number, float divisor, float reciprocal) {
  const float quotient = __fmul_rz(__uint_as_float(number), reciprocal);
  return __float_as_uint(__fmaf_rn(-quotient, divisor, __uint_as_float(number)));
}

// Gives some integer, and no fault, for a value that is out of range or NaN.
FASTGEMM_DEVICE std::int64_t nearest_integer(double value) { return __double2ll_rn(value); }

// A product that the compiler may not fuse with an addition.
FASTGEMM_DEVICE float multiply_unfused(float a, float b) { return __fmul_rn(a, b); }

// 16 aligned bytes that will not be read again soon, so the L2 cache should drop them first.
FASTGEMM_DEVICE void store_streaming(void* to, const std::uint32_t (&words)[4]) {
  asm volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]));
}

// As mma, for unsigned bytes: sum (16 x 8) += a (16 rows) * b (8 rows), over 32 k.
FASTGEMM_DEVICE void mma_bytes(std::uint32_t* sum, const std::uint32_t (&a)[4], std::uint32_t b0,
                               std::uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

}  // namespace fastgemm::ptx
