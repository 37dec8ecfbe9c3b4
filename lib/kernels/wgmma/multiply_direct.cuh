// The consumers' main loops for the direct style, in which FP32 A reaches wgmma through registers.
// On the way it can be transposed or split, so A needs no pre-pass and is read from memory once.
#pragma once

#include "kernels/f16x3/running_split.cuh"
#include "kernels/wgmma/multiply.cuh"

namespace fastgemm {

// A warp's 16 rows of A in a stage.
template <Major kMajor>
class RowReader {
  static constexpr int kDepth = kSwizzleBytes / sizeof(float);
  using Layout = SwizzledLayout<sizeof(float), kDepth>;

 public:
  explicit FASTGEMM_DEVICE RowReader(int warp) : row_(warp * kPatchRows + lane_index() / 4) {}

  // From this lane's upper or lower row.
  FASTGEMM_DEVICE float read(const std::byte* tile, int half, int l) const {
    return memory_as<float>(tile + offset(half, l));
  }

  FASTGEMM_DEVICE Run<float, 2> read_pair(const std::byte* tile, int half, int l) const {
    if constexpr (kMajor == Major::k) return memory_as<Run<float, 2>>(tile + offset(half, l));
    return {read(tile, half, l), read(tile, half, l + 1)};
  }

  // Lane-dependent k, below 8, goes into the base; the rest of an address is known when compiling.
  FASTGEMM_DEVICE int offset(int half, int l) const {
    return kMajor == Major::k ? Layout::offset(row_, l) + half * 8 * kSwizzleBytes
                              : Layout::offset(l, row_ + 8 * half);
  }

 private:
  int row_;
};

template <class Config>
FASTGEMM_DEVICE void multiply_direct_tf32(Consumer<Config>& consumer, int stages,
                                          float (&sums)[Config::kTileN / 2]) {
  const RowReader<Config::kMajorA> rows(consumer.warp);
  // A lane needs k and k + 4. Odd lanes of an MN-major tile read the later one first, which spreads
  // each read over all banks.
  const bool later_first = Config::kMajorA == Major::mn && lane_index() % 2 == 1;
  const int first_l = lane_index() % 4 + (later_first ? 4 : 0);
#pragma unroll 1
  for (int done = 0; done < stages; ++done) {
    const auto held = consumer.acquire();
    const auto& stage = consumer.stage(held);
    std::uint32_t a[kStepsPerStage][4];
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const std::uint32_t first = __float_as_uint(rows.read(stage.a, half, 8 * step + first_l));
        const std::uint32_t second =
            __float_as_uint(rows.read(stage.a, half, 8 * step + (first_l ^ 4)));
        a[step][half] = later_first ? second : first;
        a[step][2 + half] = later_first ? first : second;
      }
      ptx::fence_registers(a[step]);
    }
    ptx::begin_wgmma();
#pragma unroll
    for (int step = 0; step < kStepsPerStage; ++step) {
      ptx::wgmma<float>(sums, a[step], describe_step<Major::k>(stage.b, step),
                        done != 0 || step != 0);
    }
    ptx::commit_wgmma();
    ptx::finish_wgmma(sums);
    consumer.release(held);
  }
}

inline constexpr int kFloatsPerStage = kSwizzleBytes / sizeof(float);
using DirectRow = RunningSplit<kSplitStages * kFloatsPerStage>;

// As multiply_f16x3_tile, but each chunk of A has its own scale, undone as `parts` are added.
template <class Config>
FASTGEMM_DEVICE void multiply_direct_f16x3(Consumer<Config>& consumer, int first_l, int stages,
                                           const Tolerances& tolerances, DirectRow (&a_rows)[2],
                                           DirectRow::Positions (&positions)[2],
                                           float (&sums)[Config::kTileN / 2],
                                           float (&parts)[Config::kTileN / 2]) {
  constexpr int kSteps = kStepsPerStage;
  const RowReader<Config::kMajorA> rows(consumer.warp);
#pragma unroll 1
  for (int l = first_l; l < first_l + stages * kFloatsPerStage;
       l += kSplitStages * kFloatsPerStage) {
    const typename Ring<Config>::Cursor held[kSplitStages] = {consumer.acquire(),
                                                              consumer.acquire()};
    std::uint32_t high[kSteps][4];
    std::uint32_t low[kSteps][4];
    float values[2][4 * kSteps];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int pair = 0; pair < 2 * kSteps; ++pair) {
        const auto run = rows.read_pair(consumer.stage(held[pair / 4]).a, half,
                                        DirectRow::depth_of(pair % 4 * 2));
        values[half][2 * pair] = run.at[0];
        values[half][2 * pair + 1] = run.at[1];
      }
      SplitPair pairs[2 * kSteps];
      a_rows[half].split(values[half], pairs);
#pragma unroll
      for (int pair = 0; pair < 2 * kSteps; ++pair) {
        high[pair / 2][pair % 2 * 2 + half] = pairs[pair].high;
        low[pair / 2][pair % 2 * 2 + half] = pairs[pair].low;
      }
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      ptx::fence_registers(high[step]);
      ptx::fence_registers(low[step]);
    }
    const auto add_losses = [&] {
      // One branch for the whole warp, since each costs as much as dozens of instructions here.
      const bool lossy[2] = {a_rows[0].may_have_loss(values[0], tolerances),
                             a_rows[1].may_have_loss(values[1], tolerances)};
      if (__builtin_expect(ptx::warp_any(lossy[0] || lossy[1]), 0)) {
        a_rows[0].add_loss(values[0], tolerances);
        a_rows[1].add_loss(values[1], tolerances);
        if (ptx::warp_any(a_rows[0].has_new_terms() || a_rows[1].has_new_terms())) {
          a_rows[0].list_terms(values[0], l, positions[0]);
          a_rows[1].list_terms(values[1], l, positions[1]);
        }
      }
    };
    // A wide tile has no registers to hold the values any longer.
    constexpr bool kWide = Config::kTileN > 64;
    if constexpr (kWide) add_losses();
    const auto add_products = [&] {
      const auto add = [&](const auto& of_a, int b_half, bool accumulates) {
        add_half_product(
            parts, [&](int step) -> const auto& { return of_a[step]; },
            consumer.stage(held[b_half]).b, accumulates);
      };
      add(low, 0, false);
      add(high, 1, true);
      add(high, 0, true);
    };
    multiply_in_turn(consumer.warp, parts, add_products, [&] {
      if constexpr (!kWide) add_losses();
    });
#pragma unroll
    for (const auto& each : held) consumer.release(each);
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) {
      sums[i] = fmaf(parts[i], a_rows[accumulator_position(0, i).row / 8].unscale(), sums[i]);
    }
  }
}

}  // namespace fastgemm
