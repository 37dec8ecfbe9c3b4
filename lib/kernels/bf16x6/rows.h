// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct Bf16x6Rows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::mma,   Format::bf16x6,128,  64,  64,   8, 1,  1},
      {Family::wgmma, Format::bf16x6,128, 128,  64,   8, 1,  2},
  });
  // clang-format on
};

}  // namespace fastgemm
