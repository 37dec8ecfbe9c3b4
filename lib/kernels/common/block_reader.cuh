// Reads 4 rows by 8 k of an FP32 operand into one thread's registers, from either layout and at any
// alignment. Whatever a kernel then does with them, it has transposed them for free.
#pragma once

#include "core/problem.h"
#include "kernels/common/basics.cuh"

namespace fastgemm {

inline constexpr int kBlockRows = 4;
inline constexpr int kBlockDepth = 8;

struct RegisterBlock {
  float at[kBlockRows][kBlockDepth];
};

class BlockReader {
 public:
  // For `k_count` k from `k_begin` on, a multiple of 4, in one matrix of `rows` rows.
  FASTGEMM_DEVICE BlockReader(const Operand& operand, int batch, int rows, int k_begin, int k_count)
      : start_(start_of<const float>(operand, batch) + operand.offset(0, 0, k_begin)),
        ld_(operand.ld),
        rows_(rows),
        k_count_(k_count),
        by_k_(operand.major == Major::k),
        aligned_(reinterpret_cast<std::uintptr_t>(start_) % 16 == 0 &&
                 (ld_ % 4 == 0 || (by_k_ && rows == 1))) {}

  // `row` and `l` are multiples of 4. Elements past the edges are zero.
  FASTGEMM_DEVICE RegisterBlock read(int row, int l) const {
    const int rows_left = rows_ - row;
    const int k_left = k_count_ - l;
    const auto whole = [](const float* from, int valid) {
      return valid > 0 ? memory_as<Run<float, 4>>(from) : Run<float, 4>{};
    };
    const auto ragged = [](const float* from, int valid) { return load_ragged<4>(from, valid); };
    if (by_k_) {
      const float* const first = ptx::opaque_global(start_ + row * ld_ + l);
      return aligned_ && k_left >= kBlockDepth ? read_rows(first, rows_left, kBlockDepth, whole)
                                               : read_rows(first, rows_left, k_left, ragged);
    }
    const float* const first = ptx::opaque_global(start_ + l * ld_ + row);
    // A block of threads reads only a short piece of each line, and the next blocks want the rest.
    const auto shared = [](const float* from, int valid) {
      Run<float, 4> run{};
      if (valid > 0) ptx::load_with_neighbours(run.at, from);
      return run;
    };
    return aligned_ && rows_left >= kBlockRows ? read_columns(first, kBlockRows, k_left, shared)
                                               : read_columns(first, rows_left, k_left, ragged);
  }

  // Starts bringing two lines of an MN-major block to the L2 cache. Neighbouring blocks share their
  // lines, and take turns by `share`.
  FASTGEMM_DEVICE void prefetch_columns(int row, int l, int share) const {
#pragma unroll
    for (int line = l + share % 4 * 2; line < l + share % 4 * 2 + 2; ++line) {
      if (row < rows_ && line < k_count_) ptx::prefetch_to_l2(start_ + line * ld_ + row);
    }
  }

  // From a K-major operand: four runs of one row, `stride` k apart.
  FASTGEMM_DEVICE RegisterBlock read_along(int row, int l, int stride) const {
    const float* const first = ptx::opaque_global(start_ + row * ld_ + l);
    RegisterBlock block;
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i) {
      const int k_left = row < rows_ ? k_count_ - l - i * stride : 0;
      const auto run = aligned_ && k_left >= kBlockDepth
                           ? memory_as<TwoRuns>(first + i * stride)
                           : TwoRuns{{load_ragged<4>(first + i * stride, k_left),
                                      load_ragged<4>(first + i * stride + 4, k_left - 4)}};
#pragma unroll
      for (int j = 0; j < kBlockDepth; ++j) block.at[i][j] = run.halves[j / 4].at[j % 4];
    }
    return block;
  }

  // The same as `read` without a branch, for a block that has no edge, in aligned lines.
  FASTGEMM_DEVICE bool has_whole_rows(int row) const {
    return aligned_ && rows_ - row >= kBlockRows;
  }

  template <Major kMajor>
  FASTGEMM_DEVICE RegisterBlock read_whole(int row, int l) const {
    const auto load = [](const float* from, int /*valid*/) {
      return memory_as<Run<float, 4>>(from);
    };
    return kMajor == Major::k ? read_rows(start_ + row * ld_ + l, kBlockRows, kBlockDepth, load)
                              : read_columns(start_ + l * ld_ + row, kBlockRows, kBlockDepth, load);
  }

 private:
  struct TwoRuns {
    Run<float, 4> halves[2];
  };

  template <class Load>
  FASTGEMM_DEVICE RegisterBlock read_rows(const float* line, int rows_left, int k_left,
                                          Load load) const {
    RegisterBlock block;
#pragma unroll
    for (int i = 0; i < kBlockRows; ++i, line += ld_) {
#pragma unroll
      for (int j = 0; j < kBlockDepth; j += 4) {
        const Run<float, 4> run = load(line + j, i < rows_left ? k_left - j : 0);
#pragma unroll
        for (int each = 0; each < 4; ++each) block.at[i][j + each] = run.at[each];
      }
    }
    return block;
  }

  template <class Load>
  FASTGEMM_DEVICE RegisterBlock read_columns(const float* line, int rows_left, int k_left,
                                             Load load) const {
    RegisterBlock block;
#pragma unroll
    for (int j = 0; j < kBlockDepth; ++j, line += ld_) {
      const Run<float, 4> run = load(line, j < k_left ? rows_left : 0);
#pragma unroll
      for (int i = 0; i < kBlockRows; ++i) block.at[i][j] = run.at[i];
    }
    return block;
  }

  const float* start_;
  std::int64_t ld_;
  int rows_;
  int k_count_;
  bool by_k_;
  bool aligned_;
};

}  // namespace fastgemm
