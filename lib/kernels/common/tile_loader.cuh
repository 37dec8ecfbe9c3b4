// Walks one operand along k, a tile at a time, for the SIMT, WMMA and mma.sync kernels.
//
// The block's threads cover whole lines of the tile with runs of kRun elements, and take several
// passes to cover all its lines. What lies past the end of k reads as zero. Rows past the edge may
// hold anything, since their sums are never stored.
#pragma once

#include "kernels/common/work.cuh"
#include "kernels/ptx/async_copy.cuh"

namespace fastgemm {

template <class T, Major kMajor, int kRows, int kDepth, int kThreads, int kRun>
class TileLoader {
 public:
  static constexpr int kLines = kMajor == Major::k ? kRows : kDepth;
  static constexpr int kLineLength = kMajor == Major::k ? kDepth : kRows;
  static constexpr int kRunsPerLine = kLineLength / kRun;
  static constexpr int kLinesPerPass = kThreads / kRunsPerLine;
  static constexpr int kPasses = kLines / kLinesPerPass;
  static_assert(kThreads % kRunsPerLine == 0 && kLines % kLinesPerPass == 0);

  using Runs = Run<T, kRun>[kPasses];

  // The tile starts at `first_row` of the operand's `rows`.
  FASTGEMM_DEVICE TileLoader(const Operand& operand, const Work& work, int first_row, int rows)
      : next_(start_of<const T>(operand, work.batch)),
        ld_(operand.ld),
        rows_left_(rows - first_row),
        k_left_(work.k_count) {
    const int first_line = kMajor == Major::k ? first_row : work.k_begin;
    const int first_along = kMajor == Major::k ? work.k_begin : first_row;
    const std::uintptr_t starts = reinterpret_cast<std::uintptr_t>(next_) / sizeof(T) |
                                  static_cast<std::uintptr_t>(operand.ld);
    has_whole_vectors_ = (reinterpret_cast<std::uintptr_t>(next_) | ld_ * sizeof(T)) % 16 == 0;
    next_ += (std::int64_t{first_line} + line(0)) * ld_ + first_along + along();
    in_runs_ = starts % kRun == 0 && !edge_cuts_runs();
  }

  // Where this thread's runs lie in the tile.
  static FASTGEMM_DEVICE int line(int pass) {
    return static_cast<int>(threadIdx.x / kRunsPerLine) + pass * kLinesPerPass;
  }
  static FASTGEMM_DEVICE int along() { return static_cast<int>(threadIdx.x % kRunsPerLine) * kRun; }

  // Two ways to read the next tile into registers. The second works at any alignment.
  FASTGEMM_DEVICE bool has_whole_runs() const { return in_runs_ && k_left_ >= kDepth; }

  FASTGEMM_DEVICE void fetch_whole_runs(Runs& runs) {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const int row = kMajor == Major::k ? line(pass) : along();
      if (row < rows_left_) runs[pass] = memory_as<Run<T, kRun>>(source(pass));
    }
    advance();
  }

  FASTGEMM_DEVICE void fetch_elements(Runs& runs) {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass)
      runs[pass] = load_ragged<kRun>(source(pass), valid(pass));
    advance();
  }

  // Starts copying one of the next tile's `parts` into shared memory; the last moves on to the tile
  // after. The operand's lines must be aligned, unless it holds doubles. kWhole promises that the
  // tile is whole().
  template <class Layout, bool kWhole>
  FASTGEMM_DEVICE void copy_async(std::byte* tile, int part, int parts) {
    static_assert(sizeof(Run<T, kRun>) == 16);
    // After kPeriod passes the swizzle repeats, so that later targets lie a constant further on.
    constexpr auto is_whole_cycles = [](int lines) {
      return Layout::offset(lines, 0) == lines * (Layout::offset(8, 0) / 8);
    };
    constexpr int kPeriod = is_whole_cycles(kLinesPerPass) ? 1 : 2;
    static_assert(is_whole_cycles(kPeriod * kLinesPerPass));
    if (!kWhole && k_left_ <= 0) return;
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      if (pass * parts / kPasses != part) continue;
      std::byte* const target = tile + Layout::offset(line(pass % kPeriod), along()) +
                                Layout::offset((pass - pass % kPeriod) * kLinesPerPass, 0);
      if constexpr (kWhole) {
        if (!kHasFastEdges || (kMajor == Major::k ? line(pass) : along()) < rows_left_)
          ptx::copy_async(target, next_);
      } else if (const int bytes = valid(pass) * static_cast<int>(sizeof(T)); is_aligned()) {
        ptx::copy_async(target, next_, bytes);
      } else {
        const auto* const doubles = reinterpret_cast<const double*>(next_);
        ptx::copy_double_async(target, doubles, bytes > 0);
        ptx::copy_double_async(target + sizeof(double), doubles + 1, bytes == 16);
      }
      next_ += kLinesPerPass * ld_;
    }
    if (part != parts - 1) return;
    next_ -= kLines * ld_;
    advance();
  }

  // Whether each of the next tile's runs is an aligned vector, and lies all inside or all outside.
  FASTGEMM_DEVICE bool whole() const {
    return (kHasFastEdges ? !edge_cuts_runs() : rows_left_ >= kRows) && k_left_ >= kDepth &&
           is_aligned();
  }

 private:
  // Whether a tile at the edge can count as whole. The other types' kernels lack the registers.
  static constexpr bool kHasFastEdges = sizeof(T) >= sizeof(double);

  FASTGEMM_DEVICE bool edge_cuts_runs() const {
    return kMajor == Major::mn && rows_left_ < kRows && rows_left_ % kRun != 0;
  }

  FASTGEMM_DEVICE bool is_aligned() const {
    return sizeof(T) < sizeof(double) || has_whole_vectors_;
  }

  FASTGEMM_DEVICE const T* source(int pass) const {
    return ptx::as_global(next_ + pass * kLinesPerPass * ld_);
  }

  FASTGEMM_DEVICE int valid(int pass) const {
    const int lines_left = kMajor == Major::k ? rows_left_ : k_left_;
    const int along_left = (kMajor == Major::k ? k_left_ : rows_left_) - along();
    return line(pass) < lines_left ? greatest(0, least(along_left, kRun)) : 0;
  }

  FASTGEMM_DEVICE void advance() {
    next_ += kMajor == Major::k ? kDepth : kDepth * ld_;
    k_left_ -= kDepth;
  }

  const T* next_;
  std::int64_t ld_;
  int rows_left_;
  int k_left_;
  bool in_runs_;
  bool has_whole_vectors_;
};

}  // namespace fastgemm
