// What the kernels are told. Plain C++, filled in by the schemes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/integer.h"
#include "core/problem.h"
#include "core/transform.h"
#include "kernels/kernel_spec.h"
#include "kernels/launch_choices.h"
#include "kernels/repair/state.h"
#include "tile/tile_order.h"

namespace fastgemm {

// Where sums go: an m x n matrix in each layer. A layer is one slice of k of one product.
struct Epilogue {
  Output c;
  int m;
  int n;
  Transform transform;  // for sums in FP32
  Scalar alpha;         // for the other types
  Scalar beta;
  bool aligned;  // whether runs of four elements, or of 16 bytes, can be moved as one
  // With a fusion, a triangle or a batch of pointers. Only store_runs knows of those.
  bool is_fused;
  Triangle triangle;
  Fusion fusion;  // its addend is always set
};

// A short row has at most this many values that are not zero; see f16x3/short_sums.cuh.
inline constexpr int kMostShortTerms = 12;
inline constexpr int kNoTerm = -1;
// Scaled by this power of two, even a subnormal float has three normal BF16 pieces.
inline constexpr int kFullLift = 23;

// The half of a RowSummary that is enough for most results.
struct alignas(8) RowOutline {
  float loss;                  // Inf or NaN, if the row holds one
  int exponent : 10;           // of the row's scale, which the loss, the peak and the grain include
  int grain : 8;               // as far as was seen, all values are multiples of 2 to this power
  int lift : 6;                // the exponent of the scale that suits the row's BF16 pieces
  unsigned risk : 3;           // a Risk of f16x3/choice.cuh
  unsigned uneven : 1;         // long chunks of it are zero, or far below its peak
  unsigned has_many_bits : 1;  // two such rows have terms of over 32 bits, or one is short
  unsigned is_short : 1;
  unsigned has_later_terms : 1;
  unsigned has_low_halves : 1;  // data that was cast up from 16 bits has none
};

// What the split pre-pass found out about a row of A or B; see f16x3/arithmetic.cuh.
struct alignas(16) RowSummary : RowOutline {
  float peak;
  int first_term;  // in a short row, the k of the first value that is not zero; else kNoTerm
};

// The k of a short row's other values that are not zero, in order, and then kNoTerm.
struct LaterTerms {
  int at[kMostShortTerms];
};
static_assert(sizeof(RowSummary) + sizeof(LaterTerms) == kRowSummaryBytes);

// Each slice of k has the summaries of all rows, and then their LaterTerms. Strides count rows.
struct Summaries {
  RowSummary* rows;
  std::int64_t slice_stride;
  std::int64_t batch_stride;

  constexpr RowSummary* of(int batch, int slice) const {
    return rows +
           (batch * batch_stride + slice * slice_stride) * (kRowSummaryBytes / sizeof(RowSummary));
  }
  FASTGEMM_HOST_DEVICE LaterTerms* later_terms_of(int batch, int slice) const {
    return reinterpret_cast<LaterTerms*>(of(batch, slice) + slice_stride);
  }
};

// One bit for each element of C that three FP16 products could not carry.
struct Marks {
  std::uint32_t* words;
  std::int64_t ld;
  std::int64_t layer_stride;
  std::uint32_t* any;

  constexpr std::uint32_t* word(int layer, int row, int col) const {
    return words + layer * layer_stride + static_cast<unsigned>(col) / kMarksPerWord * ld + row;
  }
  constexpr bool is_set(int layer, int row, int col) const {
    return (*word(layer, row, col) >> (static_cast<unsigned>(col) % kMarksPerWord) & 1U) != 0;
  }
};

// How the f16x3 kernels spend an error bound of k roundings; see docs/internals/fp32.md.
struct Tolerances {
  float least_lossless;  // a scaled value this large is off by no more than the bound allows for
  float each;            // the error from lost bits that one result may have, relative to its terms
  float over_typical;    // how many times an FMA sum's typical error that is, and at least 1
};

inline Tolerances tolerances_for(std::int64_t k) {
  constexpr float kRoundoff = 0x1p-24F;
  const auto terms = static_cast<float>(k);
  const float each_operand = std::clamp(std::sqrt(terms) / 2, 4.0F, 256.0F);
  const float left_over = terms - 53 - 2 * each_operand - terms / 64;
  const float roundings = std::min({left_over, terms / 2, 0x1p14F});
  return {0.5F / each_operand, roundings * kRoundoff, std::max(roundings / std::sqrt(terms), 1.0F)};
}

struct Guard {
  Summaries a;  // null for an operand that has no pre-pass
  Summaries b;
  Operand unsplit_a;
  Operand unsplit_b;
  Marks marks;
  Tolerances tolerances;
  bool checks;
  bool chooses;  // whether to leave results to the repair that are not worth trying
};

// The repair's part of the workspace.
struct RepairSpace {
  RepairCounters* counters;
  int* counts;  // of marks, in each row and each column
  std::uint32_t* masks;
  int* lists;
  RepairJob* jobs;
  RepairJob* panels;  // a job that has each one
  float* scratch;     // the split operands, which nothing reads any more
  std::int64_t scratch_floats;
  int stages_per_chunk;  // of k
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
  ClusterSlices cluster_slices;
  Tuning tuning;
  bool swapped = false;                // rows of `a` are columns of C
  Triangle triangle = Triangle::none;  // tiles outside it are skipped; in the terms of `a` and `b`
  Guard guard{};
  TileOrder order{};  // filled in by each kernel's launcher
};

}  // namespace fastgemm
