// sm_90a's asynchronous tensor-core instruction, which four warps issue together.
#pragma once

#include <type_traits>

#include "core/element.h"
#include "kernels/ptx/thread.cuh"

namespace fastgemm::ptx {

// Warpgroups can hand registers to one another.
template <int kRegisters>
FASTGEMM_DEVICE void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
FASTGEMM_DEVICE void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

// A group of wgmma instructions stands between these two.
FASTGEMM_DEVICE void begin_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

FASTGEMM_DEVICE void commit_wgmma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most kPending groups are unfinished.
template <int kPending>
FASTGEMM_DEVICE void wait_for_wgmma() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Waits for all groups, and stops the compiler from reading `sums` any earlier.
template <int kCount>
FASTGEMM_DEVICE void finish_wgmma(float (&sums)[kCount]) {
  wait_for_wgmma<0>();
  fence_registers(sums);
}

// The instruction names every accumulator, so its operand lists are spelled by macros.
// clang-format off
#define FASTGEMM_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define FASTGEMM_THIRTY(a, b, c) FASTGEMM_TEN(a) FASTGEMM_TEN(b) FASTGEMM_TEN(c)
#define FASTGEMM_NAMES_16 FASTGEMM_TEN() "%10,%11,%12,%13,%14,%15"
#define FASTGEMM_NAMES_32 FASTGEMM_THIRTY(, 1, 2) "%30,%31"
#define FASTGEMM_NAMES_48 FASTGEMM_THIRTY(, 1, 2) FASTGEMM_TEN(3) "%40,%41,%42,%43,%44,%45,%46,%47"
#define FASTGEMM_NAMES_64 FASTGEMM_THIRTY(, 1, 2) FASTGEMM_THIRTY(3, 4, 5) "%60,%61,%62,%63"
#define FASTGEMM_NAMES_80 FASTGEMM_THIRTY(, 1, 2) FASTGEMM_THIRTY(3, 4, 5) FASTGEMM_TEN(6) "%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define FASTGEMM_NINETY FASTGEMM_THIRTY(, 1, 2) FASTGEMM_THIRTY(3, 4, 5) FASTGEMM_THIRTY(6, 7, 8)
#define FASTGEMM_NAMES_96 FASTGEMM_NINETY "%90,%91,%92,%93,%94,%95"
#define FASTGEMM_NAMES_112 FASTGEMM_NINETY FASTGEMM_TEN(9) FASTGEMM_TEN(10) "%110,%111"
#define FASTGEMM_NAMES_128 FASTGEMM_NINETY FASTGEMM_THIRTY(9, 10, 11) "%120,%121,%122,%123,%124,%125,%126,%127"
#define FASTGEMM_FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define FASTGEMM_SIXTEEN(i) FASTGEMM_FOUR(i), FASTGEMM_FOUR((i) + 4), FASTGEMM_FOUR((i) + 8), FASTGEMM_FOUR((i) + 12)
#define FASTGEMM_SUMS_16 FASTGEMM_SIXTEEN(0)
#define FASTGEMM_SUMS_32 FASTGEMM_SUMS_16, FASTGEMM_SIXTEEN(16)
#define FASTGEMM_SUMS_48 FASTGEMM_SUMS_32, FASTGEMM_SIXTEEN(32)
#define FASTGEMM_SUMS_64 FASTGEMM_SUMS_48, FASTGEMM_SIXTEEN(48)
#define FASTGEMM_SUMS_80 FASTGEMM_SUMS_64, FASTGEMM_SIXTEEN(64)
#define FASTGEMM_SUMS_96 FASTGEMM_SUMS_80, FASTGEMM_SIXTEEN(80)
#define FASTGEMM_SUMS_112 FASTGEMM_SUMS_96, FASTGEMM_SIXTEEN(96)
#define FASTGEMM_SUMS_128 FASTGEMM_SUMS_112, FASTGEMM_SIXTEEN(112)

#define FASTGEMM_ISSUE(count, shape_and_types, add, operands, ...)                            \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, " add ", 0;\n"                             \
               "  wgmma.mma_async.sync.aligned." shape_and_types " {" FASTGEMM_NAMES_##count  \
               "}, " operands "; }"                                                           \
               : FASTGEMM_SUMS_##count : "r"(static_cast<int>(accumulate)), "l"(b), __VA_ARGS__)

// sums (64 rows, twice their count in columns) = a * b over 32 bytes of k, added to the old sums if
// `accumulate`. Floats are TF32, and cannot be transposed. `a` is a descriptor, or four registers
// as mma.sync takes them. The last six arguments number the operands that follow the sums.
#define FASTGEMM_WGMMA(count, columns, add, b_at, x, y, z, w)                                 \
  template <class T, bool kTransposeA = false, bool kTransposeB = false>                      \
  FASTGEMM_DEVICE void wgmma(float (&sums)[count], std::uint64_t a, std::uint64_t b,          \
                             bool accumulate) {                                               \
    if constexpr (std::is_same_v<T, Half>) {                                                  \
      FASTGEMM_ISSUE(count, "m64n" #columns "k16.f32.f16.f16", add,                           \
                     x ", " b_at ", add, 1, 1, " y ", " z,                                    \
                     "l"(a), "n"(int{kTransposeA}), "n"(int{kTransposeB}));                   \
    } else if constexpr (std::is_same_v<T, BFloat16>) {                                       \
      FASTGEMM_ISSUE(count, "m64n" #columns "k16.f32.bf16.bf16", add,                         \
                     x ", " b_at ", add, 1, 1, " y ", " z,                                    \
                     "l"(a), "n"(int{kTransposeA}), "n"(int{kTransposeB}));                   \
    } else {                                                                                  \
      static_assert(!kTransposeA && !kTransposeB);                                            \
      FASTGEMM_ISSUE(count, "m64n" #columns "k8.f32.tf32.tf32", add,                          \
                     x ", " b_at ", add, 1, 1", "l"(a));                                      \
    }                                                                                         \
  }                                                                                           \
  template <class T>                                                                          \
  FASTGEMM_DEVICE void wgmma(float (&sums)[count], const std::uint32_t (&a)[4],               \
                             std::uint64_t b, bool accumulate) {                              \
    if constexpr (std::is_same_v<T, Half>) {                                                  \
      FASTGEMM_ISSUE(count, "m64n" #columns "k16.f32.f16.f16", add,                           \
                     "{" x "," y "," z "," w "}, " b_at ", add, 1, 1, 0",                     \
                     "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));                             \
    } else if constexpr (std::is_same_v<T, BFloat16>) {                                       \
      FASTGEMM_ISSUE(count, "m64n" #columns "k16.f32.bf16.bf16", add,                         \
                     "{" x "," y "," z "," w "}, " b_at ", add, 1, 1, 0",                     \
                     "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));                             \
    } else {                                                                                  \
      static_assert(std::is_same_v<T, float>);                                                \
      FASTGEMM_ISSUE(count, "m64n" #columns "k8.f32.tf32.tf32", add,                          \
                     "{" x "," y "," z "," w "}, " b_at ", add, 1, 1",                        \
                     "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));                             \
    }                                                                                         \
  }

FASTGEMM_WGMMA(16, 32, "%16", "%17", "%18", "%19", "%20", "%21")
FASTGEMM_WGMMA(32, 64, "%32", "%33", "%34", "%35", "%36", "%37")
FASTGEMM_WGMMA(48, 96, "%48", "%49", "%50", "%51", "%52", "%53")
FASTGEMM_WGMMA(64, 128, "%64", "%65", "%66", "%67", "%68", "%69")
FASTGEMM_WGMMA(80, 160, "%80", "%81", "%82", "%83", "%84", "%85")
FASTGEMM_WGMMA(96, 192, "%96", "%97", "%98", "%99", "%100", "%101")
FASTGEMM_WGMMA(112, 224, "%112", "%113", "%114", "%115", "%116", "%117")
FASTGEMM_WGMMA(128, 256, "%128", "%129", "%130", "%131", "%132", "%133")
// clang-format on

}  // namespace fastgemm::ptx
