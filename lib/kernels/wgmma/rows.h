// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct WgmmaRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::wgmma, Format::f16,   128, 256,  64,   8, 1,  4},
      {Family::wgmma, Format::f16,   128, 160,  64,   8, 1,  5},
      {Family::wgmma, Format::f16,   128, 128,  64,   8, 1,  6},
      {Family::wgmma, Format::f16,   128,  64,  64,   8, 1,  8},
      {Family::wgmma, Format::f16,   192, 192,  64,  12, 1,  4},
      {Family::wgmma, Format::f16,   192, 128,  64,  12, 1,  5},
      {Family::wgmma, Format::f16,    64, 128,  64,   4, 1,  8},
      {Family::wgmma, Format::f16,    64,  64,  64,   4, 1, 12},
      {Family::wgmma, Format::bf16,  128, 256,  64,   8, 1,  4},
      {Family::wgmma, Format::bf16,  128, 160,  64,   8, 1,  5},
      {Family::wgmma, Format::bf16,  128, 128,  64,   8, 1,  6},
      {Family::wgmma, Format::bf16,  128,  64,  64,   8, 1,  8},
      {Family::wgmma, Format::bf16,  192, 192,  64,  12, 1,  4},
      {Family::wgmma, Format::bf16,  192, 128,  64,  12, 1,  5},
      {Family::wgmma, Format::bf16,   64, 128,  64,   4, 1,  8},
      {Family::wgmma, Format::bf16,   64,  64,  64,   4, 1, 12},
      {Family::wgmma, Format::tf32,  128, 256,  32,   8, 1,  4},
      {Family::wgmma, Format::tf32,  128, 160,  32,   8, 1,  5},
      {Family::wgmma, Format::tf32,   64, 128,  32,   4, 1,  8},
      {Family::wgmma, Format::tf32,   64,  64,  32,   4, 1, 12},
      {Family::wgmma, Format::tf32,  128, 256,  32,   8, 1,  4, Style::direct},
      {Family::wgmma, Format::tf32,  128, 128,  32,   8, 1,  6, Style::direct},
      {Family::wgmma, Format::tf32,  128,  64,  32,   8, 1,  8, Style::direct},
      {Family::wgmma, Format::f16x3, 128, 192,  64,   8, 1,  5},
      {Family::wgmma, Format::f16x3, 128, 160,  64,   8, 1,  5},
      {Family::wgmma, Format::f16x3, 128, 128,  64,   8, 1,  6},
      {Family::wgmma, Format::f16x3, 128,  96,  64,   8, 1,  7},
      {Family::wgmma, Format::f16x3, 128,  64,  64,   8, 1,  8},
      {Family::wgmma, Format::f16x3, 128, 128,  64,   8, 1,  6, Style::direct},
      {Family::wgmma, Format::f16x3, 128,  96,  64,   8, 1,  7, Style::direct},
      {Family::wgmma, Format::f16x3, 128,  64,  64,   8, 1,  8, Style::direct},
      {Family::wgmma, Format::f16x3, 128,  32,  64,   8, 1, 10, Style::direct},
  });
  // clang-format on
};

}  // namespace fastgemm
