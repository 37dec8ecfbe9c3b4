// The kernels of the residue scheme, in the order in which they run, and what they are told. Each
// launcher queues one kernel. docs/internals/double.md has the method and the guard's proof.
#pragma once

#include <cstdint>

#include "core/integer.h"
#include "core/problem.h"
#include "core/symmetry.h"
#include "kernels/launch.h"
#include "kernels/residues/moduli.h"
#include "kernels/residues/planes.h"

namespace fastgemm::residues {

// What the guard knows about the real or the imaginary parts of a row. Sizes are in units of the
// row's magnitudes.
struct PartSummary {
  float rounding;  // the most that a value moves, over 2^-53; NaN if the row cannot be scaled
  float norm;      // at least the sum of the values' sizes, before rounding and after
  int nonzeros;
};

struct alignas(16) RowSummary {
  int exponent;  // a value times 2 to this power is rounded to an integer
  float units;   // and that scaled value times this is its magnitude
  PartSummary parts[2];
};

// Some rows of A or of B.
struct Side {
  Operand operand;
  int first_row;
  int rows;
  RowSummary* summaries;        // from `first_row` on
  std::int64_t summary_stride;  // 0 if one matrix serves the whole batch
  OperandPlanes magnitudes;
  OperandPlanes residues;
};

// The guard marks tiles of this size for the FP64 kernel.
inline constexpr int kMarkedRows = 64;
inline constexpr int kMarkedCols = kSquareSide;

struct Columns {
  int first;
  int end;

  constexpr bool has(int col) const { return first <= col && col < end; }
};

// A rectangle of C, in each of some products of the batch.
struct Part {
  Side a;
  Side b;
  int k;
  int batch;
  Triangle triangle;
  // One plane for each part of a value: first the lower bounds on |A||B|, and then, in the first
  // plane, 1 for each element that the guard could not prove.
  ResultPlanes verdicts;
  ResultPlanes sums;
  std::uint8_t* marks;  // 1 for each tile that has such an element; as many as `verdicts` has tiles
  // How many tiles are marked in each whole product, of which this may be only a part. With more
  // than `most_marked`, the FP64 kernel computes all of that product.
  std::uint32_t* marked;
  std::uint32_t most_marked;

  constexpr int parts() const { return count_parts(a.operand.type); }
  constexpr bool is_refused(int product) const { return marked[product] > most_marked; }

  constexpr int tiles_down() const { return ceil_div(a.rows, kMarkedRows); }
  constexpr int tiles_across() const { return ceil_div(b.rows, kMarkedCols); }
  constexpr std::int64_t count_tiles() const {
    return std::int64_t{batch} * tiles_down() * tiles_across();
  }
  constexpr std::uint8_t& mark_at(int product, int row, int col) const {
    const int down = product * verdicts.height * (kSquareSide / kMarkedRows) + row / kMarkedRows;
    return marks[down * verdicts.width + col / kMarkedCols];
  }

  constexpr bool is_on_diagonal() const { return a.first_row == b.first_row && a.rows == b.rows; }

  // The elements of a row that the call sets.
  constexpr Columns columns_of(int row) const {
    if (row >= a.rows) return {0, 0};
    const int diagonal = a.first_row + row - b.first_row;
    return {triangle == Triangle::upper ? diagonal : 0,
            triangle == Triangle::lower ? least(diagonal + 1, b.rows) : b.rows};
  }

  // Whether it sets any element of this rectangle.
  constexpr bool sets_any(int row, int col, int rows, int cols) const {
    const std::int64_t top = std::int64_t{a.first_row} + row;
    const std::int64_t left = std::int64_t{b.first_row} + col;
    return row < a.rows && col < b.rows &&
           (is_inside(triangle, top + rows - 1, left) || is_inside(triangle, top, left + cols - 1));
  }
};

// Finds each row's scale and summary. Scaled rows have a Euclidean norm of at most `norm_limit`.
struct SummarizeArgs {
  Part part;
  double norm_limit;
  bool clears_marked;
};
void launch_summarize(const Queue& queue, const SummarizeArgs& args);

// Writes the magnitudes of the first kSampleRun values in every `stride` such runs.
inline constexpr int kSampleRun = 16;
inline constexpr int kLargestMagnitude = 255;
struct SampleArgs {
  Part part;
  int stride;
};
void launch_sample(const Queue& queue, const SampleArgs& args);

// Multiplies each plane of `a` by that of `b`.
inline constexpr int kLongestSum = 32768;  // of products of bytes that fits in 31 bits
enum class Result : std::uint8_t {
  bounds,  // as encode_bound writes them
  residues,
  more_residues,  // added to those that `c` holds
};
struct ProductArgs {
  Part part;
  OperandPlanes a;
  OperandPlanes b;
  ResultPlanes c;
  Result result;
  std::array<Modulus, kMostModuli> moduli;
  bool conjugates_b = false;  // which exchanges the two planes of each modulus

  constexpr int plane_of_b(int plane) const {
    return plane ^ int { conjugates_b };
  }
};
void launch_wgmma_products(const Queue& queue, const ProductArgs& args);
void launch_mma_products(const Queue& queue, const ProductArgs& args);

// Turns the lower bounds into verdicts, and marks tiles.
struct GuardArgs {
  Part part;
  float margin;          // what an element's greatest possible error is multiplied by
  float most_roundings;  // that an element is allowed, however many terms it has
  bool counts;           // the marked tiles
};
void launch_guard(const Queue& queue, const GuardArgs& args);

// Writes the residues of as many k, from `first_k` on, as their planes have room for.
struct SplitArgs {
  Part part;
  int first_k;
  bool keeps_a;  // whose planes are still there from the part before
  bool skips_b;  // which A's planes stand in for
  std::array<Modulus, kMostModuli> moduli;
};
void launch_split(const Queue& queue, const SplitArgs& args);

// Where results go, and what happens to them on the way.
struct Destination {
  Output c;
  Scalar alpha;
  Scalar beta;
  Fusion fusion;     // its addend is always set
  bool is_plain;     // nothing happens to them
  Symmetry mirrors;  // if the part has only a lower triangle, but C takes both
};

// Rebuilds the proved elements from their residues, and stores them.
struct RebuildArgs {
  Part part;
  Destination to;
  Weights weights;
};
void launch_rebuild(const Queue& queue, const RebuildArgs& args);

// Computes and stores all other elements, in FP64.
void launch_fallback(const Queue& queue, const Part& part, const Destination& to);

}  // namespace fastgemm::residues
