// Walks 64 rows of an operand along k, and brings them to registers 64 k at a time.
//
// Such a square has the same lines in either layout, so one loader serves both, at any alignment.
// What lies past an edge reads as zero.
#pragma once

#include "kernels/common/work.cuh"

namespace fastgemm {

inline constexpr int kSquareSide = 64;
inline constexpr int kStagedStep = 16;  // the k of one instruction

template <class T, int kThreads>
class SquareLoader {
 public:
  // Short runs, so that neighbouring lanes read neighbouring memory even an element at a time.
  static constexpr int kRun = sizeof(T) == 2 ? 2 : 4;
  static constexpr int kRunsPerLine = kSquareSide / kRun;
  static constexpr int kLinesPerPass = kThreads / kRunsPerLine;
  static constexpr int kPasses = kSquareSide / kLinesPerPass;
  // Two 16-bit values would take a register each, if the compiler knew them apart.
  using Held = std::conditional_t<sizeof(T) == 2, std::uint32_t, Run<T, kRun>>;

  // The `depth` k from `l` on, of the rows from `row` on.
  FASTGEMM_DEVICE void fetch(const Operand& operand, int batch, int row, int rows, int l,
                             int depth) {
    const bool by_k = operand.major == Major::k;
    const int lines_left = (by_k ? rows - row : depth) - first_line();
    const int along_left = (by_k ? depth : rows - row) - along();
    const T* const start = start_of<const T>(operand, batch);
    const T* const first =
        ptx::opaque_global(start + (std::int64_t{by_k ? row : l} + first_line()) * operand.ld +
                           (by_k ? l : row) + along());
    const auto load_all = [&](auto load) {
      const T* from = first;
#pragma unroll
      for (int pass = 0; pass < kPasses; ++pass, from += kLinesPerPass * operand.ld)
        runs_[pass] = load(from, pass * kLinesPerPass < lines_left ? along_left : 0);
    };
    const std::uintptr_t starts = reinterpret_cast<std::uintptr_t>(start) / sizeof(T) |
                                  static_cast<std::uintptr_t>(operand.ld);
    if (starts % kRun == 0 && (along_left >= kRun || along_left <= 0)) {
      load_all([](const T* from, int valid) { return valid > 0 ? memory_as<Held>(from) : Held{}; });
    } else {
      load_all([](const T* from, int valid) {
        if constexpr (sizeof(T) == 2) {
          const auto pair = load_ragged<2>(reinterpret_cast<const std::uint16_t*>(from), valid);
          return pair.at[0] | Held{pair.at[1]} << 16;
        } else {
          return load_ragged<kRun>(from, valid);
        }
      });
    }
  }

  FASTGEMM_DEVICE const auto& values() const { return memory_as<const T[kPasses * kRun]>(runs_); }

  // Calls `body(offset, run)` for this thread's runs in the steps that cover `depth` k.
  template <class Layout, class Body>
  FASTGEMM_DEVICE void for_each_run(Major major, int depth, Body body) const {
    constexpr int kCycle = 8;  // lines, after which a layout repeats
    const bool by_k = major == Major::k;
    if (by_k && along() / kStagedStep * kStagedStep >= depth) return;
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const int down = pass * kLinesPerPass;
      if (down % kStagedStep == 0 && !by_k && down >= depth) break;
      body(Layout::offset(first_line() + down % kCycle, along()) +
               Layout::offset(down - down % kCycle, 0),
           runs_[pass]);
    }
  }

 private:
  static FASTGEMM_DEVICE int first_line() { return static_cast<int>(threadIdx.x / kRunsPerLine); }
  static FASTGEMM_DEVICE int along() { return static_cast<int>(threadIdx.x % kRunsPerLine) * kRun; }

  Held runs_[kPasses];
};

}  // namespace fastgemm
