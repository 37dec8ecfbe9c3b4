// The GPU's peaks: each family's instruction in a loop with nothing else in it, and a plain read
// of memory. Operands are random, since zeros draw less power and so allow a higher clock.
#include <mma.h>

#include "kernels/common/basics.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/ptx/wgmma.cuh"
#include "tools/ladder/ladder.h"

namespace fastgemm::ladder {
namespace {

namespace wmma = nvcuda::wmma;

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;
constexpr int kRounds = 8192;
constexpr int kTileBytes = 48 * 1024;

// A value from -1 to 1 that is different for every thread and `index`.
__device__ float noise(int index) {
  const unsigned seed = (threadIdx.x * 8191 + static_cast<unsigned>(index)) * 2654435761U;
  return static_cast<float>((seed ^ seed >> 15) * 2246822519U) * 0x1p-31F - 1;
}

template <class T>
__device__ std::uint32_t noisy_word(int index) {
  return sizeof(T) == 2 ? ptx::pack_pair<Half>(noise(2 * index), noise(2 * index + 1))
                        : __float_as_uint(noise(index));
}

// Without a use, the compiler would drop the loop.
template <int kCount>
__device__ void keep(const float (&sums)[kCount], float* sink) {
  float total = 0;
  for (const float sum : sums) total += sum;
  if (total == 0.123F) *sink = total;
}

__global__ __launch_bounds__(kThreads) void fma_loop(float* sink) {
  float sums[16];
  for (int i = 0; i < 16; ++i) sums[i] = noise(i);
  const float factor = noise(16);
#pragma unroll 32
  for (int round = 0; round < 8 * kRounds; ++round) {
    for (float& sum : sums) sum = fmaf(sum, factor, 0.7F);
  }
  keep(sums, sink);
}

template <class T, class InFragment>
__global__ __launch_bounds__(kThreads) void wmma_loop(float* sink) {
  constexpr int kDepth = 32 / sizeof(T);
  wmma::fragment<wmma::matrix_a, 16, 16, kDepth, InFragment, wmma::row_major> a[4];
  wmma::fragment<wmma::matrix_b, 16, 16, kDepth, InFragment, wmma::col_major> b[4];
  wmma::fragment<wmma::accumulator, 16, 16, kDepth, float> sums[16];
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < a[i].num_elements; ++j) a[i].x[j] = noise(32 * i + j);
    for (int j = 0; j < b[i].num_elements; ++j) b[i].x[j] = noise(32 * i + 16 + j);
  }
  for (auto& sum : sums) wmma::fill_fragment(sum, 0.0F);
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for (int i = 0; i < 16; ++i) wmma::mma_sync(sums[i], a[i / 4], b[i % 4], sums[i]);
  }
  for (const auto& sum : sums) keep(sum.x, sink);
}

template <class T>
__global__ __launch_bounds__(kThreads) void mma_loop(float* sink) {
  std::uint32_t a[4][4];
  std::uint32_t b[16];
  for (int i = 0; i < 16; ++i) {
    a[i / 4][i % 4] = noisy_word<T>(i);
    b[i] = noisy_word<T>(16 + i);
  }
  float sums[128] = {};
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for (std::size_t i = 0; i < 32; ++i) {
      ptx::mma<T>(&sums[4 * i], a[i / 8], b[i % 8 * 2], b[i % 8 * 2 + 1]);
    }
  }
  keep(sums, sink);
}

template <class T>
__global__ __launch_bounds__(kThreads) void wgmma_loop([[maybe_unused]] float* sink) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  auto* const words = reinterpret_cast<std::uint32_t*>(ptx::shared_memory());
  for (int i = thread_index(); i < kTileBytes / 4; i += kThreads) words[i] = noisy_word<T>(i);
  ptx::fence_proxy_async();
  __syncthreads();
  const auto describe = [&](int offset) {
    return wgmma_descriptor(ptx::shared_address(ptx::shared_memory() + offset), 0);
  };
  const std::uint64_t a = describe(ptx::warp_index() / 4 * 8192);
  const std::uint64_t b = describe(16384);
  float sums[128] = {};
  for (int round = 0; round < kRounds / 4; ++round) {
    ptx::begin_wgmma();
    for (std::uint64_t step = 0; step < 4; ++step) {
      ptx::wgmma<T>(sums, a + 2 * step, b + 2 * step, true);
    }
    ptx::commit_wgmma();
    ptx::wait_for_wgmma<1>();
  }
  ptx::finish_wgmma(sums);
  keep(sums, sink);
#endif
}

__global__ __launch_bounds__(kThreads) void read_loop(const Run<float, 4>* data, float* sink) {
  const Run<float, 4>* const first = data + std::int64_t{blockIdx.x} * 8 * kThreads + threadIdx.x;
  float sums[8];
  for (std::size_t i = 0; i < 8; ++i) {
    const Run<float, 4> run = first[i * kThreads];
    sums[i] = run.at[0] + run.at[1] + run.at[2] + run.at[3];
  }
  keep(sums, sink);
}

}  // namespace

std::vector<Rung> instruction_peaks(const cudaDeviceProp& gpu, float* sink) {
  const int blocks = gpu.multiProcessorCount;
  // In a round, each warp of the tensor-core loops adds 4096 products over 32 bytes of k.
  const double warp_rounds = static_cast<double>(blocks) * kWarps * kRounds;
  const double in_halves = 2 * warp_rounds * 4096 * 16;
  const auto loop = [=](void (*kernel)(float*), int shared_bytes = 0) {
    return [=] { kernel<<<blocks, kThreads, shared_bytes>>>(sink); };
  };
  std::vector<Rung> peaks{
      {"FMA, FP32", 2 * warp_rounds * 8 * 16 * kWarpSize, loop(fma_loop)},
      {"WMMA, TF32", in_halves / 2, loop(wmma_loop<float, wmma::precision::tf32>)},
      {"mma.sync, TF32", in_halves / 2, loop(mma_loop<float>)},
      {"WMMA, FP16", in_halves, loop(wmma_loop<Half, __half>)},
      {"mma.sync, FP16", in_halves, loop(mma_loop<Half>)}};
  if (gpu.major == 9) {
    peaks.push_back({"wgmma, TF32", in_halves / 2, loop(wgmma_loop<float>, kTileBytes)});
    peaks.push_back({"wgmma, FP16", in_halves, loop(wgmma_loop<Half>, kTileBytes)});
  }
  return peaks;
}

Rung memory_peak(const float* data, std::int64_t count, float* sink) {
  const auto blocks = static_cast<unsigned>(count / (32 * kThreads));
  return {"reading memory", static_cast<double>(count) * sizeof(float), [=] {
            read_loop<<<blocks, kThreads>>>(reinterpret_cast<const Run<float, 4>*>(data), sink);
          }};
}

}  // namespace fastgemm::ladder
