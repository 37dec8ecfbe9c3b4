// Where a plan keeps its intermediate data. The planner takes the size from here and the launcher
// the offsets, so the two cannot disagree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/integer.h"
#include "plan/plan.h"
#include "plan/repair_state.h"

namespace fastgemm {

// A split row alternates this many high halves with their low halves.
inline constexpr int kSplitGroup = 32;
// Bytes that the guard keeps about each row of A and B.
inline constexpr int kRowSummaryBytes = 16;

// A matrix in the workspace. Strides are in its own elements, which for a split operand are halves.
struct Region {
  std::size_t offset = 0;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
};

class Arena {
 public:
  Region take(std::int64_t copies, std::int64_t lines, std::int64_t ld, int element_bytes) {
    const Region region{used_, ld, copies > 1 ? lines * ld : 0};
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(lines * ld, copies * element_bytes, &bytes) || bytes > kTooMuch) {
      bytes = kTooMuch;
    }
    used_ += round_up(bytes, kRegionAlignment);
    return region;
  }

  std::size_t used() const { return used_; }

 private:
  static constexpr std::size_t kRegionAlignment = 256;
  static constexpr std::size_t kTooMuch = std::numeric_limits<std::size_t>::max() / 16;
  std::size_t used_ = 0;
};

struct WorkspaceLayout {
  Region a;
  Region b;
  Region partial_sums;  // one matrix for each slice of each product
  Region summaries_a;   // a line for each slice
  Region summaries_b;
  Region repair_lists;
  Region repair_jobs;
  Region repair_panels;
  // These four come last, and start at zero.
  Region marks;  // lines are words of columns
  Region repair_counts;
  Region repair_masks;
  Region repair_counters;
  std::size_t operand_bytes = 0;  // a and b come first
  std::size_t bytes = 0;
};

// `part` is the part of the problem that runs at once.
WorkspaceLayout lay_out_workspace(const Problem& part, const Plan& plan);

}  // namespace fastgemm
