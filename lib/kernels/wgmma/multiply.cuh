// The consumers' main loops. Each warpgroup multiplies its own box of A by all of B.
#pragma once

#include "kernels/ptx/wgmma.cuh"
#include "kernels/wgmma/ring.cuh"

namespace fastgemm {

inline constexpr int kStepBytes = 32;  // of k, for one instruction
inline constexpr int kStepsPerStage = kSwizzleBytes / kStepBytes;

template <Major kMajor>
FASTGEMM_DEVICE std::uint64_t describe_step(const std::byte* boxes, int step) {
  // An MN-major step is 16 lines further on. Descriptors count addresses in chunks.
  constexpr int kAdvance = kMajor == Major::k ? kStepBytes : 16 * kSwizzleBytes;
  return wgmma_descriptor(ptx::shared_address(boxes), kBoxBytes) +
         static_cast<std::uint64_t>(step * kAdvance / kChunkBytes);
}

// The tensor cores keep the sums throughout, and always have the next stage's work queued.
template <class Config>
FASTGEMM_DEVICE void multiply_tile(Ring<Config>& ring, typename Ring<Config>::Cursor& cursor,
                                   int stages, int warpgroup, int cluster,
                                   float (&sums)[Config::kTileN / 2]) {
  auto previous = cursor;
#pragma unroll 1
  for (int done = 0; done < stages; ++done) {
    const auto& stage = ring.stages[cursor.stage];
    ring.wait_until_full(cursor);
    ptx::begin_wgmma();
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) {
      ptx::wgmma<typename Config::Input, Config::kMajorA == Major::mn,
                 Config::kMajorB == Major::mn>(
          sums, describe_step<Config::kMajorA>(stage.a[warpgroup], step),
          describe_step<Config::kMajorB>(stage.b[0], step), done != 0 || step != 0);
    }
    ptx::commit_wgmma();
    ptx::wait_for_wgmma<1>();
    if (done != 0) ring.release(previous, cluster);
    previous = cursor;
    cursor = cursor.next();
  }
  ptx::finish_wgmma(sums);
  ring.release(previous, cluster);
}

// The split format: the tensor cores sum only kTileK at a time, into `parts`, which are then added
// to `sums` with proper rounding. While one warpgroup adds, the other has the tensor cores.
template <class Config, int kParts>
FASTGEMM_DEVICE void multiply_split_tile(Ring<Config>& ring, typename Ring<Config>::Cursor& cursor,
                                         int stages, int warpgroup, int cluster,
                                         float (&sums)[Config::kTileN / 2],
                                         float (&parts)[kParts]) {
  constexpr int kStagesAtOnce = Config::kTileK / Ring<Config>::kStageDepth;
  constexpr int kHigh = 0;  // the steps at which a stage's halves start
  constexpr int kLow = kStepsPerStage / 2;
  constexpr int kPieces = Config::kTileN / 2 / kParts;
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll 1
  for (int done = 0; done < stages; done += kStagesAtOnce) {
    typename Ring<Config>::Cursor held[kStagesAtOnce];
#pragma unroll
    for (auto& each : held) {
      ring.wait_until_full(cursor);
      each = cursor;
      cursor = cursor.next();
    }
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      const auto add_products = [&](int a_half, int b_half, bool accumulate) {
#pragma unroll
        for (int i = 0; i < 2 * kStagesAtOnce; ++i) {
          const auto& stage = ring.stages[held[i / 2].stage];
          ptx::wgmma<Half>(parts, describe_step<Major::k>(stage.a[warpgroup], a_half + i % 2),
                           describe_step<Major::k>(stage.b[piece * 2], b_half + i % 2),
                           accumulate || i != 0);
        }
      };
      ptx::begin_wgmma();
      add_products(kLow, kHigh, false);
      add_products(kHigh, kLow, true);
      add_products(kHigh, kHigh, true);
      ptx::commit_wgmma();
      ptx::finish_wgmma(parts);
      if (piece == kPieces - 1) {
#pragma unroll
        for (const auto& each : held) ring.release(each, cluster);
      }
#pragma unroll
      for (int i = 0; i < kParts; ++i) sums[piece * kParts + i] += parts[i];
    }
  }
}

}  // namespace fastgemm
