// Tiles of an operand whose lines start anywhere, for the thin kernels.
//
// Asynchronous copies move only aligned vectors. So a line comes as the vectors that cover it, one
// more than its length needs, and lies in shared memory as far into its first vector as it did in
// global memory. That distance is its skew. It repeats every 8 lines, and from one tile to the
// next. The bytes before a line are fetched with it and never used; nothing after its end is
// touched.
#pragma once

#include "kernels/common/work.cuh"
#include "kernels/ptx/async_copy.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {

// kReadByAll is for the operand that every block reads. Its lines may be far shorter than a cache
// line, and without the L1 cache all their requests would queue at the same few slices of the L2.
template <class T, Major kMajor, int kRows, int kDepth, int kThreads, bool kReadByAll>
class SkewedTiles {
  static constexpr int kSkewPeriod = 8;
  static constexpr bool kByK = kMajor == Major::k;
  static constexpr int kSize = sizeof(T);
  static constexpr int kLines = kByK ? kRows : kDepth;
  static constexpr int kLineLength = kByK ? kDepth : kRows;
  static constexpr int kVectors = kLineLength * kSize / kVectorBytes;
  static constexpr int kPitch = (kVectors + 1) * kVectorBytes;

 public:
  static constexpr int kBytes = kLines * kPitch;

  // The tiles start at `first_row` of the operand's `rows`.
  FASTGEMM_DEVICE SkewedTiles(const Operand& operand, const Work& work, int first_row, int rows)
      : corner_(reinterpret_cast<const std::byte*>(
            start_of<const T>(operand, work.batch) +
            known_as(operand, kMajor).offset(0, first_row, work.k_begin))),
        ld_bytes_(operand.ld * kSize),
        first_skew_(static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(corner_))),
        rows_left_(rows - first_row),
        k_left_(work.k_count) {}

  // Starts copying the next tile. What lies past the end of k reads as zero. Rows past the edge may
  // hold anything, since their sums are never stored.
  FASTGEMM_DEVICE void copy_async(std::byte* tile) {
    if (k_left_ <= 0) return;
    copy_vectors<0, kVectors>(tile);
    copy_vectors<kVectors, 1>(tile);
    corner_ += kByK ? kDepth * kSize : kDepth * ld_bytes_;
    k_left_ -= kDepth;
  }

  // The element at `near` plus `far`, as row and k. `far` is whole periods, so that it costs only a
  // constant in the instruction.
  FASTGEMM_DEVICE T at(const std::byte* tile, Position near, Position far) const {
    return memory_as<T>(tile + (offset(near) + skew(kByK ? near.row : near.col)) + offset(far));
  }

 private:
  static constexpr int offset(Position at) {
    return kByK ? at.row * kPitch + at.col * kSize : at.col * kPitch + at.row * kSize;
  }

  FASTGEMM_DEVICE int skew(int line) const {
    const unsigned start = first_skew_ + static_cast<unsigned>(line * ld_bytes_);
    return static_cast<int>(start % kVectorBytes);
  }

  // Copies kCount vectors of every line, from vector kFirst on.
  template <int kFirst, int kCount>
  FASTGEMM_DEVICE void copy_vectors(std::byte* tile) const {
    constexpr int kLinesPerPass = least(kThreads / kCount, kLines);
    static_assert(kLinesPerPass % kSkewPeriod == 0 && kLines % kLinesPerPass == 0);
    const int line = static_cast<int>(threadIdx.x / kCount);
    if (kLinesPerPass * kCount < kThreads && line >= kLines) return;
    if (kFirst == kVectors && skew(line) == 0) return;  // the line needs no extra vector
    const int in_pitch = (kFirst + static_cast<int>(threadIdx.x % kCount)) * kVectorBytes;
    const int in_line = in_pitch - skew(line);
    const int line_bytes = least(kByK ? k_left_ : rows_left_, kLineLength) * kSize;
    const int bytes = greatest(0, least(line_bytes - in_line, kVectorBytes));
    const int lines_left = (kByK ? rows_left_ : k_left_) - line;
    const std::byte* from = corner_ + (line * ld_bytes_ + in_line);
#pragma unroll
    for (int down = 0; down < kLines; down += kLinesPerPass, from += kLinesPerPass * ld_bytes_) {
      const bool has_line = down < lines_left;
      if (kByK ? !has_line : bytes == 0) continue;  // past the last row
      std::byte* const to = tile + (line + down) * kPitch + in_pitch;
      if constexpr (kReadByAll) {
        ptx::copy_async_through_l1(to, from, kByK || has_line ? bytes : 0);
      } else {
        ptx::copy_async(to, from, kByK || has_line ? bytes : 0);
      }
    }
  }

  const std::byte* corner_;
  std::int64_t ld_bytes_;
  unsigned first_skew_;
  int rows_left_;
  int k_left_;
};

}  // namespace fastgemm
