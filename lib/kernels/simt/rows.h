// This folder's rows of the catalog. Its sources instantiate a kernel for each.
#pragma once

#include "kernels/kernel_spec.h"

namespace fastgemm {

struct SimtRows {
  // clang-format off
  static constexpr auto kAll = std::to_array<KernelSpec>({
      // family        format          m    n    k   warps  stages
      {Family::simt,  Format::f32,   128, 128,   8,   2, 2,  2},
      {Family::simt,  Format::f32,    64,  64,  16,   2, 2,  2},
      {Family::simt,  Format::f32,    32,  32,  32,   2, 1,  2},
      {Family::simt,  Format::f32,    32,   1, 512,  16, 1,  0, Style::dot},
      {Family::simt,  Format::f32,    32,   4, 256,   8, 1,  0, Style::dot},
      {Family::simt,  Format::f16,    64,  64,  16,   2, 2,  2},
      {Family::simt,  Format::bf16,   64,  64,  16,   2, 2,  2},
      {Family::simt,  Format::f64,    64,  64,  16,   8, 1,  1, Style::plain},
      {Family::simt,  Format::c32,    32,  32,  16,   4, 1,  1, Style::plain},
      {Family::simt,  Format::c64,    32,  32,  16,   4, 1,  1, Style::plain},
      {Family::simt,  Format::f32,    16,  16,   8,   1, 1,  1, Style::plain},
      {Family::simt,  Format::f16,    16,  16,   8,   1, 1,  1, Style::plain},
      {Family::simt,  Format::bf16,   16,  16,   8,   1, 1,  1, Style::plain},
      {Family::simt,  Format::f64,    16,  16,   8,   1, 1,  1, Style::plain},
      {Family::simt,  Format::f32,     2,   2, 512,   4, 1,  0, Style::deep},
      {Family::simt,  Format::f16,     2,   2, 512,   4, 1,  0, Style::deep},
      {Family::simt,  Format::bf16,    2,   2, 512,   4, 1,  0, Style::deep},
      {Family::simt,  Format::f64,     2,   2, 512,   4, 1,  0, Style::deep},
  });
  // clang-format on
};

}  // namespace fastgemm
