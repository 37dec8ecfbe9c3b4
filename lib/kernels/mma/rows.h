// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct MmaRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::mma,   Format::f16,   128, 256,  64,   2, 4,  3},
      {Family::mma,   Format::f16,   128, 128,  64,   2, 2,  3},
      {Family::mma,   Format::f16,    64,  64,  64,   2, 2,  4},
      {Family::mma,   Format::bf16,  128, 256,  64,   2, 4,  3},
      {Family::mma,   Format::bf16,  128, 128,  64,   2, 2,  3},
      {Family::mma,   Format::bf16,   64,  64,  64,   2, 2,  4},
      {Family::mma,   Format::tf32,  128, 256,  32,   2, 4,  3},
      {Family::mma,   Format::tf32,  128, 128,  32,   2, 2,  3},
      {Family::mma,   Format::tf32,   64,  64,  32,   2, 2,  4},
      {Family::mma,   Format::f16x3, 128, 128,  32,   2, 4,  3},
      {Family::mma,   Format::f64,    64, 128,  16,   2, 2,  4},
      {Family::mma,   Format::f64,    64,  64,  16,   2, 2,  3},
      {Family::mma,   Format::f64,    32,  32,  32,   2, 2,  3},
      {Family::mma,   Format::f64,    16,  64,  32,   1, 4,  3},
      {Family::mma,   Format::f64,    64,  16,  32,   4, 1,  3},
      {Family::mma,   Format::c64,    32,  32,  16,   2, 2,  3},
      {Family::mma,   Format::c64,    16,  64,  16,   1, 4,  3},
      {Family::mma,   Format::c64,    64,  16,  16,   4, 1,  3},
  });
  // clang-format on
};

}  // namespace fastgemm
