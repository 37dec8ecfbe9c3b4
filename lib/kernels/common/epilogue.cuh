// The one way from sums to C: alpha, beta, rounding, edges and alignment, for every family.
//
// A warp passes its sums through shared memory in patches of 16 x 32, so that however a family
// holds them, neighbouring lanes write neighbouring elements.
#pragma once

#include "kernels/args.h"
#include "kernels/common/basics.cuh"
#include "tile/shared_layout.h"

namespace fastgemm {

inline constexpr int kPatchRows = 16;
inline constexpr int kPatchCols = 32;
inline constexpr int kPatchBytes = kPatchRows * kPatchCols * sizeof(float);
using PatchLayout = SwizzledLayout<sizeof(float), kPatchRows>;

// Where a warp's sums, or one run of them, start in C.
struct Target {
  int layer;
  int row;
  int col;
};

// Stores kCount runs, `row_step` rows apart, for which `wanted(i)` holds. All old values are read
// before any is written, so that their loads overlap.
template <class T, int kLength, int kCount, class Wanted>
FASTGEMM_DEVICE void store_runs(const Epilogue& out, Target at, int row_step,
                                const Run<float, kLength> (&sums)[kCount], Wanted wanted) {
  using Stored = Run<T, kLength>;
  T* const first = static_cast<T*>(out.c.data) + out.c.offset(at.layer, at.row, at.col);
  const std::int64_t step = row_step * out.c.ld;
  Stored old[kCount] = {};
  if (out.beta != 0) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (wanted(i)) old[i] = memory_as<Stored>(first + i * step);
    }
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    Stored result;
#pragma unroll
    for (int j = 0; j < kLength; ++j) {
      result.at[j] = ptx::from_float<T>(
          fmaf(out.alpha, sums[i].at[j], out.beta * ptx::to_float(old[i].at[j])));
    }
    if (wanted(i)) memory_as<Stored>(first + i * step) = result;
  }
}

// Calls `body` with a value of C's type, which is Narrow or float.
template <class Narrow, class Body>
FASTGEMM_DEVICE void with_output_type(const Epilogue& out, Body body) {
  if constexpr (!std::is_same_v<Narrow, float>) {
    if (out.c.type != Element::f32) return body(Narrow{});
  }
  body(float{});
}

// Says which elements to store. `all` lets the epilogue skip the question.
struct KeepAll {
  static constexpr bool all = true;
  FASTGEMM_DEVICE bool operator()(int /*row*/, int /*col*/, float /*sum*/) const { return true; }
};

// Each lane takes runs of kLength columns, four rows' worth at a time.
template <class T, class Layout, int kLength, class Keep>
FASTGEMM_DEVICE void store_patch_as(const Epilogue& out, const std::byte* patch, Target at,
                                    const Keep& keep) {
  constexpr int kLanesPerRow = kPatchCols / kLength;
  constexpr int kRowStep = kWarpSize / kLanesPerRow;
  constexpr int kAtOnce = 4;
  const int col = lane_index() % kLanesPerRow * kLength;
#pragma unroll 1
  for (int row = lane_index() / kLanesPerRow; row < kPatchRows; row += kAtOnce * kRowStep) {
    Run<float, kLength> sums[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      sums[i] = memory_as<Run<float, kLength>>(patch + Layout::offset(row + i * kRowStep, col));
    }
    const Target first{at.layer, at.row + row, at.col + col};
    store_runs<T>(out, first, kRowStep, sums, [&](int i) {
      const int c_row = first.row + i * kRowStep;
      return c_row < out.m && first.col < out.n &&
             (kLength > 1 || keep.all || keep(c_row, first.col, sums[i].at[0]));
    });
  }
}

// Stores a warp's kRows x kCols sums. `write_patch(down, across)` puts one patch of them into
// `patch`, laid out by Layout; both its arguments are compile-time constants.
template <class Narrow, int kRows, int kCols, class Layout = PatchLayout, class WritePatch,
          class Keep = KeepAll>
FASTGEMM_DEVICE void store_warp_tile(const Epilogue& out, const std::byte* patch, Target at,
                                     WritePatch write_patch, const Keep& keep = {}) {
  constexpr int kAcross = kCols / kPatchCols;
  constexpr int kPatches = kRows / kPatchRows * kAcross;
  // A real loop, so that the long part below is in the kernel once.
#pragma unroll 1
  for (int index = 0; index < kPatches; ++index) {
    const Target corner{at.layer, at.row + index / kAcross * kPatchRows,
                        at.col + index % kAcross * kPatchCols};
    if (corner.row >= out.m || corner.col >= out.n) continue;
    static_for<kPatches>([&](auto each) {
      constexpr int kEach = decltype(each)::value;
      if (index == kEach) {
        write_patch(std::integral_constant<int, kEach / kAcross>{},
                    std::integral_constant<int, kEach % kAcross>{});
      }
    });
    __syncwarp();
    const bool whole_runs = out.n % 4 == 0 || corner.col + kPatchCols <= out.n;
    with_output_type<Narrow>(out, [&](auto type) {
      if (out.aligned && whole_runs && keep.all) {
        store_patch_as<decltype(type), Layout, 4>(out, patch, corner, keep);
      } else {
        store_patch_as<decltype(type), Layout, 1>(out, patch, corner, keep);
      }
    });
    __syncwarp();
  }
}

// For mma.sync and wgmma: writes patch `across` of a strip of 16 rows.
template <int kCount>
FASTGEMM_DEVICE void write_accumulator_patch(std::byte* patch, const float (&strip)[kCount],
                                             int across, float factor = 1) {
  constexpr int kPerPatch = kPatchRows * kPatchCols / kWarpSize;
#pragma unroll
  for (int i = 0; i < kPerPatch; i += 2) {
    const Position at = accumulator_position(lane_index(), i);
    memory_as<Run<float, 2>>(patch + PatchLayout::offset(at.row, at.col)) = {
        factor * strip[across * kPerPatch + i], factor * strip[across * kPerPatch + i + 1]};
  }
}

}  // namespace fastgemm
