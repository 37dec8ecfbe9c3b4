// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct ThinRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::simt,  Format::f32,    64,  16,  64,   4, 1,  3, Style::thin},
      {Family::simt,  Format::f32,    64,   8,  64,   4, 1,  3, Style::thin},
      {Family::mma,   Format::f16,    64,  32, 128,   4, 1,  3, Style::thin},
      {Family::mma,   Format::f16,    32,  16, 128,   4, 1,  4, Style::thin},
      {Family::mma,   Format::bf16,   64,  32, 128,   4, 1,  3, Style::thin},
      {Family::mma,   Format::bf16,   32,  16, 128,   4, 1,  4, Style::thin},
      {Family::mma,   Format::tf32,   32,  16,  64,   4, 1,  4, Style::thin},
      {Family::mma,   Format::bf16x6, 64,  16,  64,   4, 1,  3, Style::thin},
      {Family::mma,   Format::bf16x6, 32,  32, 128,   8, 1,  3, Style::thin},
      {Family::mma,   Format::bf16x6, 32,  16, 128,   8, 1,  4, Style::thin},
  });
  // clang-format on
};

}  // namespace fastgemm
