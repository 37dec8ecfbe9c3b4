// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct WmmaRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::wmma,  Format::f16,   128, 128,  32,   2, 2,  3},
      {Family::wmma,  Format::bf16,  128, 128,  32,   2, 2,  3},
      {Family::wmma,  Format::tf32,  128, 128,  16,   2, 2,  4},
  });
  // clang-format on
};

}  // namespace fastgemm
