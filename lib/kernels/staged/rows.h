// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct StagedRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::mma,   Format::f16,    64,  64,  64,   2, 2,  2, Style::staged},
      {Family::mma,   Format::f16,   128, 128,  64,   2, 4,  2, Style::staged},
      {Family::mma,   Format::bf16,   64,  64,  64,   2, 2,  2, Style::staged},
      {Family::mma,   Format::bf16,  128, 128,  64,   2, 4,  2, Style::staged},
      {Family::mma,   Format::bf16x6, 64, 128,  64,   1, 4,  1, Style::staged},
      {Family::wgmma, Format::bf16x6, 64, 128,  64,   4, 1,  1, Style::staged},
      {Family::wgmma, Format::bf16x6, 64,  64,  64,   4, 1,  2, Style::staged},
  });
  // clang-format on
};

}  // namespace fastgemm
