// What the kernels are told. Plain C++, filled in by run_plan.cpp.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/problem.h"
#include "plan/workspace.h"
#include "tile/tile_order.h"

namespace fastgemm {

// Where sums go: c = alpha * sum + beta * c, for an m x n matrix in each layer.
struct Epilogue {
  Output c;
  int m;
  int n;
  float alpha;
  float beta;
  bool aligned;  // whether runs of four elements can be moved as one
};

// What the split pre-pass found out about a row of A or B; see split/arithmetic.cuh.
struct alignas(kRowSummaryBytes) RowSummary {
  float loss;
  float signed_peak;  // negative if the row is seen to have low halves
  float unscale[2];
};
static_assert(sizeof(RowSummary) == kRowSummaryBytes);

struct Summaries {
  RowSummary* rows;
  std::int64_t slice_stride;
  std::int64_t batch_stride;

  constexpr RowSummary* of(int batch, int slice) const {
    return rows + batch * batch_stride + slice * slice_stride;
  }
};

// One bit for each element of C that the split could not carry.
struct Marks {
  std::uint32_t* words;
  std::int64_t ld;
  std::int64_t layer_stride;
  std::uint32_t* any;  // follows the last word

  constexpr std::uint32_t* word(int layer, int row, int col) const {
    return words + layer * layer_stride + col / kMarksPerWord * ld + row;
  }
  constexpr bool is_set(int layer, int row, int col) const {
    return (*word(layer, row, col) >> (col % kMarksPerWord) & 1U) != 0;
  }
};

// The harm that the guard lets pass, relative to a result's terms: about an FMA sum's own error.
inline float tolerance_for(std::int64_t k) { return std::sqrt(static_cast<float>(k)) * 0x1p-24F; }

struct Guard {
  Summaries a;
  Summaries b;
  Marks marks;
  float tolerance;
  bool checks;
};

struct GemmArgs {
  Operand a;
  Operand b;
  Epilogue out;  // has a layer for each slice of each product
  int m;         // rows of `a`
  int n;
  int k;
  int batch;
  int slices;
  std::int64_t k_per_slice;
  bool short_sums;       // asks SIMT kernels to keep their running sums short, for accuracy
  bool swapped = false;  // rows of `a` are columns of C
  int cluster = 1;
  Guard guard{};
  TileOrder order{};  // filled in by each kernel's launcher
};

}  // namespace fastgemm
