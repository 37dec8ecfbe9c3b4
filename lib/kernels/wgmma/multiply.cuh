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
  // Descriptors count addresses in vectors.
  return wgmma_descriptor(ptx::shared_address(tile), kGroupBytes) +
         static_cast<std::uint64_t>(step * step_bytes(kMajor) / kVectorBytes);
}

// The tensor cores keep the sums throughout, and always have the next stage's work queued.
// `overlapped(is_last)` runs beside each stage's products.
template <Major kMajorA, Major kMajorB, class Config, class Overlapped>
FASTGEMM_DEVICE void multiply_tile(Consumer<Config>& consumer, int stages,
                                   float (&sums)[Config::kTileN / 2], Overlapped overlapped) {
  typename Ring<Config>::Cursor previous;
  // If the loop could run no step at all, the compiler would make each wgmma wait for the last.
#pragma unroll 1
  for (int done = 0; done == 0 || done < stages; ++done) {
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

// The tensor cores sum 64 k at a time, and lose about this share by truncation. A split operand
// takes two stages for those: one of high halves, and then one of low halves.
inline constexpr float kF16x3Bias = 2.25F * 0x1p-24F;
inline constexpr int kSplitStages = 2;

using F16x3Turns = WarpgroupTurns<1>;

// One product of a stage. `a_operand(step)` is a descriptor or a fragment.
template <int kCount, class OperandOfA>
FASTGEMM_DEVICE void add_half_product(float (&parts)[kCount], OperandOfA a_operand,
                                      const std::byte* b, bool accumulates) {
#pragma unroll
  for (int step = 0; step < kStepsPerStage; ++step)
    ptx::wgmma<Half>(parts, a_operand(step), describe_step<Major::k>(b, step),
                     accumulates || step != 0);
}

// Sets `parts` by `add_products`, when this warpgroup has the tensor cores. `overlapped` runs
// beside them.
template <int kCount, class AddProducts, class Overlapped>
FASTGEMM_DEVICE void multiply_in_turn(int warp, float (&parts)[kCount], AddProducts add_products,
                                      Overlapped overlapped) {
  F16x3Turns::take(warp);
  ptx::begin_wgmma();
  add_products();
  ptx::commit_wgmma();
  F16x3Turns::release(warp);
  overlapped();
  ptx::finish_wgmma(parts);
}

// Adds to `sums`, with proper rounding and small terms first. While one warpgroup adds, the other
// has the tensor cores. With one product, the stages of low halves do not come.
template <int kProducts, class Config>
FASTGEMM_DEVICE void multiply_halves(Consumer<Config>& consumer, bool starts_with_low_a, int stages,
                                     float (&sums)[Config::kTileN / 2],
                                     float (&parts)[Config::kTileN / 2]) {
#pragma unroll 1
  for (int done = 0; done < stages; done += kSplitStages) {
    const auto high = consumer.acquire();
    const auto low = kProducts > 1 ? consumer.acquire() : high;
    const auto add = [&](auto of_a, auto of_b, bool accumulates) {
      add_half_product(
          parts, [&](int step) { return describe_step<Major::k>(consumer.rows_of_a(of_a), step); },
          consumer.stage(of_b).b, accumulates);
    };
    const auto add_products = [&] {
      if constexpr (kProducts > 1)
        add(starts_with_low_a ? low : high, starts_with_low_a ? high : low, false);
      if constexpr (kProducts > 2) add(high, low, true);
      add(high, high, kProducts > 1);
    };
    multiply_in_turn(consumer.warp, parts, add_products, [] {});
    consumer.release(high);
    if constexpr (kProducts > 1) consumer.release(low);
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) sums[i] += parts[i];
  }
}

template <class Config>
FASTGEMM_DEVICE void multiply_f16x3_tile(Consumer<Config>& consumer, Products products, int stages,
                                         float (&sums)[Config::kTileN / 2],
                                         float (&parts)[Config::kTileN / 2]) {
  // Shuffled, so that the compiler keeps the descriptors in uniform registers.
  const auto agreed = static_cast<Products>(ptx::shuffle_from(static_cast<int>(products), 0));
  if (__builtin_expect(agreed == Products::all, 1)) {
    multiply_halves<3>(consumer, true, stages, sums, parts);
  } else if (agreed == Products::high) {
    multiply_halves<1>(consumer, false, stages, sums, parts);
  } else {
    multiply_halves<2>(consumer, agreed == Products::with_low_a, stages, sums, parts);
  }
}

}  // namespace fastgemm
