// The store that every family can use: it handles any edge, alignment and type of C. Some kernels
// have faster ones for the usual case. All apply the same Transform.
//
// A warp passes its sums through shared memory in patches of 16 x 32, so that however a family
// holds them, neighbouring lanes write neighbouring elements.
#pragma once

#include <functional>

#include "kernels/common/store_runs.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {

inline constexpr int kPatchRows = 16;
inline constexpr int kPatchCols = 32;
inline constexpr int kSumsPerPatch = kPatchRows * kPatchCols / kWarpSize;  // in each lane
inline constexpr int kPatchBytes = kPatchRows * kPatchCols * sizeof(float);

// A patch has a shape, and a layout in shared memory.
struct WidePatch : SwizzledLayout<sizeof(float), kPatchRows> {
  static constexpr int kRows = kPatchRows;
  static constexpr int kCols = kPatchCols;
};

// For kernels that hold the transpose of C.
struct TallPatch {
  static constexpr int kRows = kPatchCols;
  static constexpr int kCols = kPatchRows;
  static constexpr int offset(int row, int col) {
    return WidePatch::offset(row / 2, row % 2 * kCols + col);
  }
};

// As size_of, for the types that kernels store. A switch over all types would cost registers.
FASTGEMM_DEVICE int output_bytes(const Epilogue& out) { return out.c.type == Element::f32 ? 4 : 2; }

// Says which elements to store. `all` lets the epilogue skip the question.
struct KeepAll {
  static constexpr bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/, float /*sum*/) const { return true; }
};

// Each lane takes runs of kLength columns, four rows' worth at a time.
template <class T, class Patch, int kLength, class Keep>
FASTGEMM_DEVICE void store_patch_as(const Epilogue& out, const std::byte* patch, Target at,
                                    const Keep& keep) {
  constexpr int kLanesPerRow = Patch::kCols / kLength;
  constexpr int kRowStep = kWarpSize / kLanesPerRow;
  constexpr int kAtOnce = 4;
  const int col = lane_index() % kLanesPerRow * kLength;
#pragma unroll 1
  for (int row = lane_index() / kLanesPerRow; row < Patch::kRows; row += kAtOnce * kRowStep) {
    Run<float, kLength> sums[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      sums[i] = memory_as<Run<float, kLength>>(patch + Patch::offset(row + i * kRowStep, col));
    }
    const Target first{at.layer, at.row + row, at.col + col};
    store_runs<T>(out, first, kRowStep, sums, [&](int i) {
      const int c_row = first.row + i * kRowStep;
      return c_row < out.m && first.col < out.n &&
             (kLength > 1 || keep.all || keep(c_row, first.col, sums[i].at[0]));
    });
  }
}

// For a C whose lines are not aligned, with nothing to fuse: each lane takes one column.
template <class T, class Patch>
FASTGEMM_DEVICE void store_patch_by_columns(const Epilogue& out, const std::byte* patch,
                                            Target at) {
  constexpr int kRowStep = kWarpSize / Patch::kCols;
  const Position mine{lane_index() / Patch::kCols, lane_index() % Patch::kCols};
  float sums[kSumsPerPatch];
#pragma unroll
  for (int i = 0; i < kSumsPerPatch; ++i) {
    sums[i] = memory_as<float>(patch + Patch::offset(mine.row + i * kRowStep, mine.col));
  }
  const int rows_left = mine.col < out.n - at.col ? out.m - at.row - mine.row : 0;
  T* const first =
      static_cast<T*>(out.c.data) + out.c.offset(at.layer, at.row + mine.row, at.col + mine.col);
  const auto for_each_place = [&](auto body) {
    T* next = ptx::opaque_global(first);
#pragma unroll
    for (int i = 0; i < kSumsPerPatch; ++i, next += kRowStep * out.c.ld)
      body(i, next, i * kRowStep < rows_left);
  };
  if (out.transform.reads_c()) {
    T old[kSumsPerPatch];
    for_each_place([&](int i, const T* place, bool exists) { old[i] = exists ? *place : T{}; });
#pragma unroll
    for (int i = 0; i < kSumsPerPatch; ++i) sums[i] = out.transform(sums[i], ptx::to_float(old[i]));
  } else {
#pragma unroll
    for (float& sum : sums) sum = out.transform(sum);
  }
  for_each_place([&](int i, T* place, bool exists) {
    if (exists) *place = ptx::from_float<T>(sums[i]);
  });
}

// For the start of a warp's tile, so that its store finds the old values in the L2 cache.
template <int kRows, int kCols>
FASTGEMM_DEVICE void prefetch_old_values(const Epilogue& out, Target at) {
  const Output& old = out.fusion.addend;
  if (!out.transform.reads_c() || old.has_pointers || at.col >= out.n) return;
  const int bytes =
      old.type == Element::f64 ? 8 : (old.type == Element::c64 ? 16 : output_bytes(out));
  const int length = least(kCols, out.n - at.col) * bytes;
#pragma unroll 1
  for (int row = at.row + lane_index() / 2; row < least(at.row + kRows, out.m);
       row += kWarpSize / 2) {
    const auto* const start =
        static_cast<const std::byte*>(old.data) + old.offset(at.layer, row, at.col) * bytes;
#pragma unroll 1
    for (int byte = lane_index() % 2 * kCacheLineBytes; byte < length + kCacheLineBytes;
         byte += 2 * kCacheLineBytes)
      ptx::prefetch_to_l2(start + least(byte, length - 1));
  }
}

// The usual case, with nothing to check or read.
template <class T>
FASTGEMM_DEVICE bool is_plain_tile(const Epilogue& out, Target at, int rows, int cols) {
  return out.aligned && !out.is_fused && !out.transform.reads_c() &&
         output_bytes(out) == sizeof(T) && out.m - at.row >= rows && out.n - at.col >= cols;
}

// `first` is where this lane's first run goes.
template <class T, class Patch>
FASTGEMM_DEVICE void store_plain_patch(const std::byte* patch, T* first, std::int64_t ld,
                                       Transform transform) {
  constexpr int kLanesPerRow = Patch::kCols / 4;
#pragma unroll
  for (int down = 0; down < Patch::kRows; down += kWarpSize / kLanesPerRow) {
    const auto sums = memory_as<Run<float, 4>>(
        patch + Patch::offset(lane_index() / kLanesPerRow + down, lane_index() % kLanesPerRow * 4));
    if constexpr (std::is_same_v<T, float>) {
      memory_as<Run<float, 4>>(first + down * ld) = {transform(sums.at[0]), transform(sums.at[1]),
                                                     transform(sums.at[2]), transform(sums.at[3])};
    } else {
      memory_as<Run<std::uint32_t, 2>>(first + down * ld) = {
          ptx::pack_pair<T>(transform(sums.at[0]), transform(sums.at[1])),
          ptx::pack_pair<T>(transform(sums.at[2]), transform(sums.at[3]))};
    }
  }
}

template <class T, int kRows, int kCols, class Patch, class WritePatch>
FASTGEMM_DEVICE void store_plain_tile(const Epilogue& out, const std::byte* patch, Target at,
                                      WritePatch write_patch) {
  constexpr int kLanesPerRow = Patch::kCols / 4;
  T* const first =
      static_cast<T*>(out.c.data) + out.c.offset(at.layer, at.row + lane_index() / kLanesPerRow,
                                                 at.col + lane_index() % kLanesPerRow * 4);
#pragma unroll
  for (int down = 0; down < kRows / Patch::kRows; ++down) {
#pragma unroll
    for (int across = 0; across < kCols / Patch::kCols; ++across) {
      write_patch(down, across);
      __syncwarp();
      store_plain_patch<T, Patch>(patch,
                                  first + down * Patch::kRows * out.c.ld + across * Patch::kCols,
                                  out.c.ld, out.transform);
      __syncwarp();
    }
  }
}

// Stores a warp's kRows x kCols sums. `write_patch(down, across)` puts one patch of them into
// `patch`, laid out as Patch says; both its arguments are known when compiling.
template <class CallerType, int kRows, int kCols, class Patch = WidePatch, class WritePatch,
          class Keep = KeepAll>
FASTGEMM_DEVICE void store_warp_tile(const Epilogue& out, const std::byte* patch, Target at,
                                     WritePatch write_patch, const Keep& keep = {}) {
  // Only for C of the input's own type, to keep the kernels short. Tall patches gain nothing.
  if constexpr (Patch::kCols == kPatchCols) {
    if (keep.all && is_plain_tile<CallerType>(out, at, kRows, kCols)) {
      return store_plain_tile<CallerType, kRows, kCols, Patch>(out, patch, at, write_patch);
    }
  }
  constexpr int kAcross = kCols / Patch::kCols;
  constexpr int kPatches = kRows / Patch::kRows * kAcross;
  // A real loop, so that the long part below is in the kernel once.
#pragma unroll 1
  for (int index = 0; index < kPatches; ++index) {
    const Target corner{at.layer, at.row + index / kAcross * Patch::kRows,
                        at.col + index % kAcross * Patch::kCols};
    if (corner.row >= out.m || corner.col >= out.n) continue;
    static_for<kPatches>([&](auto each) {
      constexpr int kEach = decltype(each)::value;
      if (index == kEach) {
        write_patch(std::integral_constant<int, kEach / kAcross>{},
                    std::integral_constant<int, kEach % kAcross>{});
      }
    });
    __syncwarp();
    const bool whole_runs = out.n % 4 == 0 || corner.col + Patch::kCols <= out.n;
    with_output_type<CallerType>(out, [&](auto type) {
      if (out.aligned && whole_runs && keep.all) {
        store_patch_as<decltype(type), Patch, 4>(out, patch, corner, keep);
      } else if (!out.is_fused && keep.all) {
        store_patch_by_columns<decltype(type), Patch>(out, patch, corner);
      } else {
        store_patch_as<decltype(type), Patch, 1>(out, patch, corner, keep);
      }
    });
    __syncwarp();
  }
}

struct RowsInOrder {
  static constexpr int true_row(int row) { return row; }
};

// For mma.sync and wgmma: writes patch `across` of a strip of 16 rows, through `transform`. By
// default even a NaN keeps its bits.
template <class Rows = RowsInOrder, int kCount, class Function = std::identity>
FASTGEMM_DEVICE void write_accumulator_patch(std::byte* patch, const float (&strip)[kCount],
                                             int across, Function transform = {}) {
#pragma unroll
  for (int i = 0; i < kSumsPerPatch; i += 2) {
    const Position at = accumulator_position(lane_index(), i);
    const float* const pair = &strip[across * kSumsPerPatch + i];
    memory_as<Run<float, 2>>(patch + WidePatch::offset(Rows::true_row(at.row), at.col)) = {
        transform(pair[0]), transform(pair[1])};
  }
}

}  // namespace fastgemm
