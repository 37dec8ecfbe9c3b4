// Measures a GPU's rates in cycles, which depend neither on its clock nor on its name.
#include "kernels/common/basics.cuh"
#include "kernels/kernels.h"
#include "kernels/ptx/mma.cuh"

namespace fastgemm {
namespace {

constexpr int kThreads = 512;
constexpr int kChains = 8;  // of instructions that do not wait for each other

// `step` does `multiply_adds` in each warp, on four sums. The best of several short turns counts,
// so that another program's time slice does not.
template <class Sum, class Step>
FASTGEMM_DEVICE double measure(int multiply_adds, int rounds, Step step) {
  Sum sums[kChains][4];
#pragma unroll
  for (int i = 0; i < 4 * kChains; ++i) sums[i / 4][i % 4] = static_cast<Sum>(i + thread_index());
  long long fewest_cycles = INT64_MAX;
#pragma unroll 1
  for (int turn = 0; turn < 3; ++turn) {
    __syncthreads();
    const long long start = clock64();
#pragma unroll 4
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (auto& chain : sums) step(chain);
    }
    Sum total = 0;
#pragma unroll
    for (int i = 0; i < 4 * kChains; ++i) total += sums[i / 4][i % 4];
    // This waits for the results, and keeps the work from being dropped.
    __syncthreads_or(total < 0);
    fewest_cycles = least(fewest_cycles, clock64() - start);
  }
  constexpr int kWarps = kThreads / kWarpSize;
  return double{kWarps * kChains} * multiply_adds * rounds / static_cast<double>(fewest_cycles);
}

template <class Sum>
FASTGEMM_DEVICE double measure_fma(int rounds) {
  return measure<Sum>(4 * kWarpSize, rounds,
                      [factor = static_cast<Sum>(gridDim.x) / 2](Sum(&sums)[4]) {
#pragma unroll
                        for (Sum& sum : sums) sum = multiply_add(factor, sum, factor);
                      });
}

__device__ Rates measured_rates;

// `zero` is unknown to the compiler.
__global__ __launch_bounds__(kThreads) void probe_rates(std::uint32_t zero) {
  ptx::wait_for_earlier_kernels();
  Rates rates{.fma = measure_fma<float>(128),
              .mma = 0,
              .fma64 = measure_fma<double>(32),
              .mma64 = 0,
              .wgmma = 0};
  const std::uint32_t zeros[4] = {zero, zero, zero, zero};
#if __CUDA_ARCH__ >= 800
  rates.mma = measure<float>(
      16 * 8 * 16, 64, [&](float(&sums)[4]) { ptx::mma<Half>(sums, zeros, zeros[0], zeros[1]); });
  const double wide[2] = {static_cast<double>(zeros[0]), static_cast<double>(zeros[1])};
  rates.mma64 =
      measure<double>(16 * 8 * 4, 12, [&](double(&sums)[4]) { ptx::mma(sums, wide, {wide[0]}); });
#else
  rates.mma =
      measure<float>(16 * 8 * 8, 64, [&](float(&sums)[4]) { ptx::turing_mma(sums, zeros); });
#endif
  if (thread_index() == 0) measured_rates = rates;
}

}  // namespace

const void* launch_rate_probe(const Queue& queue) {
  launch<probe_rates>(queue, {1, kThreads}, std::uint32_t{0});
  return &measured_rates;
}

}  // namespace fastgemm
