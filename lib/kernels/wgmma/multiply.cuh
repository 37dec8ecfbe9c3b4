// The consumers' main loops for operands that wgmma reads from shared memory. Each warpgroup
// multiplies its own 64 rows of A by all of B.
#pragma once

#include "kernels/ptx/wgmma.cuh"
#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/turns.cuh"

namespace fastgemm {

inline constexpr int kStepBytes = 32;  // of k, for one instruction
inline constexpr int kWidestInstruction = 256;
inline constexpr int kStepsPerStage = kSwizzleBytes / kStepBytes;

// An MN-major step is 16 lines further on.
constexpr int step_bytes(Major major) {
  return major == Major::k ? kStepBytes : 16 * kSwizzleBytes;
}

template <Major kMajor>
FASTGEMM_DEVICE std::uint64_t describe_step(const std::byte* tile, int step) {
  // Descriptors count addresses in chunks.
  return wgmma_descriptor(ptx::shared_address(tile), kGroupBytes) +
         static_cast<std::uint64_t>(step * step_bytes(kMajor) / kChunkBytes);
}

// The tensor cores keep the sums throughout, and always have the next stage's work queued.
// `overlapped(is_last)` runs beside each stage's products.
template <Major kMajorA, Major kMajorB, class Config, class Overlapped>
FASTGEMM_DEVICE void multiply_tile(Consumer<Config>& consumer, int stages,
                                   float (&sums)[Config::kTileN / 2], Overlapped overlapped) {
  typename Ring<Config>::Cursor previous;
#pragma unroll 1
  for (int done = 0; done < stages; ++done) {
    const auto held = consumer.acquire();
    ptx::begin_wgmma();
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) {
      const auto add_product = [&](auto& columns, int first_col) {
        ptx::wgmma<typename Config::Input, kMajorA == Major::mn, kMajorB == Major::mn>(
            columns, describe_step<kMajorA>(consumer.rows_of_a(held), step),
            describe_step<kMajorB>(consumer.stage(held).b + first_col * kSwizzleBytes, step),
            done != 0 || step != 0);
      };
      if constexpr (Config::kTileN <= kWidestInstruction) {
        add_product(sums, 0);
      } else {
        constexpr int kFirst = 192;  // a whole number of boxes
        add_product(memory_as<float[kFirst / 2]>(sums), 0);
        add_product(memory_as<float[(Config::kTileN - kFirst) / 2]>(sums + kFirst / 2), kFirst);
      }
    }
    ptx::commit_wgmma();
    ptx::wait_for_wgmma<1>();
    if (done != 0) consumer.release(previous);
    previous = held;
    overlapped(done == stages - 1);
  }
  ptx::finish_wgmma(sums);
  consumer.release(previous);
}

// A stage of a split operand holds two steps of high halves, then two of low halves.
inline constexpr int kSplitStepsPerStage = 2;
inline constexpr int kHigh = 0;
inline constexpr int kLow = kSplitStepsPerStage;
// The tensor cores sum this many stages at a time, and lose about this share by truncation.
inline constexpr int kSplitStages = 2;
inline constexpr float kF16x3Bias = 2.25F * 0x1p-24F;

using F16x3Turns = WarpgroupTurns<1>;

// Sets `parts` to the product of the held stages, small terms first, and releases them.
// `a_operand(step, kHigh or kLow)` is a descriptor or a fragment. `overlapped` runs beside the
// products.
template <class Config, class OperandOfA, class Overlapped>
FASTGEMM_DEVICE void add_split_products(Consumer<Config>& consumer,
                                        const typename Ring<Config>::Cursor (&held)[kSplitStages],
                                        float (&parts)[Config::kTileN / 2], OperandOfA a_operand,
                                        Overlapped overlapped) {
  const auto add_products = [&](int a_part, int b_part, bool accumulate) {
#pragma unroll
    for (int step = 0; step < kSplitStages * kSplitStepsPerStage; ++step) {
      const std::byte* const b = consumer.stage(held[step / kSplitStepsPerStage]).b;
      ptx::wgmma<Half>(parts, a_operand(step, a_part),
                       describe_step<Major::k>(b, b_part + step % kSplitStepsPerStage),
                       accumulate || step != 0);
    }
  };
  F16x3Turns::take(consumer.warp);
  ptx::begin_wgmma();
  add_products(kLow, kHigh, false);
  add_products(kHigh, kLow, true);
  add_products(kHigh, kHigh, true);
  ptx::commit_wgmma();
  F16x3Turns::release(consumer.warp);
  overlapped();
  ptx::finish_wgmma(parts);
#pragma unroll
  for (const auto& each : held) consumer.release(each);
}

// Adds to `sums`, with proper rounding. While one warpgroup adds, the other has the tensor cores.
template <class Config>
FASTGEMM_DEVICE void multiply_f16x3_tile(Consumer<Config>& consumer, int stages,
                                         float (&sums)[Config::kTileN / 2],
                                         float (&parts)[Config::kTileN / 2]) {
#pragma unroll 1
  for (int done = 0; done < stages; done += kSplitStages) {
    const typename Ring<Config>::Cursor held[kSplitStages] = {consumer.acquire(),
                                                              consumer.acquire()};
    add_split_products(
        consumer, held, parts,
        [&](int step, int part) {
          return describe_step<Major::k>(consumer.rows_of_a(held[step / kSplitStepsPerStage]),
                                         part + step % kSplitStepsPerStage);
        },
        [] {});
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) sums[i] += parts[i];
  }
}

}  // namespace fastgemm
