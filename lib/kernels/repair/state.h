// What an f16x3 product keeps in the workspace, for both the kernels and the scheme that lays it
// out.
#pragma once

#include <cstdint>

namespace fastgemm {

// Bytes that the guard keeps about each row of A and B.
inline constexpr int kRowSummaryBytes = 64;

// One word of marks covers this many columns of one row of C.
inline constexpr int kMarksPerWord = 32;

// No side of a whole tile of the repair is shorter.
inline constexpr int kLeastRepairTile = 64;
// With more tiles than this the GPU is full, and their k is never cut into parts.
inline constexpr int kMostSlicedRepairJobs = 256;
inline constexpr int kStripsPerRepairJob = 8;

// One tile: ranges in two of a layer's lists of rows and columns.
struct RepairJob {
  int layer;
  int first_row;
  int first_col;
  std::uint32_t panel;  // tiles with the same columns have the same number
  std::uint8_t rows;
  std::uint8_t cols;
  std::uint8_t set_of_rows;
};

struct PhaseCounters {
  std::uint32_t taken;
  std::uint32_t done;
};

// All start at zero.
struct RepairCounters {
  std::uint32_t any_marks;
  std::uint32_t jobs;
  std::uint32_t panels;
  std::uint32_t any_large;  // value in the panels
  PhaseCounters count;
  PhaseCounters sort;
  PhaseCounters cover;
  PhaseCounters split;
  int parts_done[kMostSlicedRepairJobs][kStripsPerRepairJob];
};

}  // namespace fastgemm
