// Cuts a product of residues to fit its workspace: along the batch, m, n and k. Sums of residues
// are exact, and scales and verdicts are those of the whole product, so no cut changes a bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/symmetry.h"
#include "kernels/residues/planes.h"

namespace fastgemm::schemes::residues {

using namespace fastgemm::residues;  // the kernels

// Of a matrix times its own transpose, only the lower triangle is computed.
inline Problem as_computed(Problem problem) {
  if (symmetry_of(problem) != Symmetry::none) problem.triangle = Triangle::lower;
  return problem;
}

struct Cut {
  Extent part;
  std::int64_t chunk = 0;  // of k, in whole squares
  // Whether the guard has room for all of C. If not, it has to look at each part twice.
  bool guards_all_at_once = true;
};

// Where everything lies in the workspace. The planes are those of the first part, the largest.
struct Layout {
  OperandPlanes magnitudes_a;
  OperandPlanes magnitudes_b;
  OperandPlanes residues_a;
  OperandPlanes residues_b;
  ResultPlanes verdicts;
  ResultPlanes sums;
  std::uint8_t* summaries_a;
  std::uint8_t* summaries_b;
  std::uint8_t* marks;
  std::uint8_t* marked;
  std::size_t bytes;
};

// The guard looks at one run of values in this many.
int sample_stride(std::int64_t k);

// `workspace` may be null while planning.
Layout lay_out(const Problem& problem, const Cut& cut, void* workspace);

// The longest even chunks of k that a sum of residues allows.
std::int64_t longest_chunk(std::int64_t k);

// The cut that needs the least workspace.
Cut finest_cut(const Problem& problem);

// Nothing, if the kernels could not count that far.
std::optional<std::size_t> workspace_of(const Problem& problem, const Cut& cut);

// The fastest cut that fits.
std::optional<Cut> cut_to_fit(const Problem& problem, std::size_t bytes);

// What a cut costs beside the tensor cores' work.
struct Passes {
  double bytes_moved;
  double launches;

  double microseconds(double memory_gb_per_s) const;
};

Passes passes_of(const Problem& problem, const Cut& cut);

}  // namespace fastgemm::schemes::residues
