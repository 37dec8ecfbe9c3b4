#include "tools/bench/device_data.h"

#include "core/integer.h"
#include "tools/bench/problem_of.h"
#include "tools/bench/resources.h"

namespace fastgemm::bench {
namespace {

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;
constexpr int kTile = 16;
static_assert(kTile * kTile == kThreads);

template <class Body>
__device__ void for_each_index(std::int64_t count, Body body) {
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads)
    body(i);
}

// One thread for each line, so that it adds in the CPU's order.
__global__ void sum_lines(DenseInput input, double* sums) {
  for_each_index(input.count_lines(), [&](std::int64_t i) { sums[i] = input.line_sum(i); });
}

template <class T>
__global__ void fill(DenseInput input, Element type, bool is_left, const double* sums, T* data,
                     double* values, double* magnitudes) {
  for_each_index(input.count(), [&](std::int64_t i) {
    input.fill(i, type, is_left, sums, data, values, magnitudes);
  });
}

__global__ void multiply_fp64(Problem problem, const double* a, const double* b, double* c) {
  __shared__ double tiles[2][kTile][kTile + 1];
  const int x = static_cast<int>(threadIdx.x) % kTile;
  const int y = static_cast<int>(threadIdx.x) / kTile;
  const std::int64_t tiles_m = ceil_div(problem.m, kTile);
  const std::int64_t tiles_n = ceil_div(problem.n, kTile);
  for (std::int64_t tile = blockIdx.x; tile < problem.batch * tiles_m * tiles_n; tile += kBlocks) {
    const std::int64_t batch = tile / (tiles_m * tiles_n);
    const std::int64_t row = tile / tiles_n % tiles_m * kTile;
    const std::int64_t col = tile % tiles_n * kTile;
    double sum = 0;
    for (std::int64_t l = 0; l < problem.k; l += kTile) {
      const bool in_k = l + x < problem.k;
      tiles[0][y][x] = in_k && row + y < problem.m ? a[problem.a.offset(batch, row + y, l + x)] : 0;
      tiles[1][y][x] = in_k && col + y < problem.n ? b[problem.b.offset(batch, col + y, l + x)] : 0;
      __syncthreads();
      for (int i = 0; i < kTile; ++i) sum += tiles[0][y][i] * tiles[1][x][i];
      __syncthreads();
    }
    if (row + y < problem.m && col + x < problem.n)
      c[problem.c.offset(batch, row + y, col + x)] = sum;
  }
}

template <class T>
__global__ void compare(const T* result, const double* exact, const double* magnitudes,
                        std::int64_t count, Tolerance tolerance, ErrorSums* total) {
  ErrorSums sums;
  for_each_index(count, [&](std::int64_t i) {
    sums.add(Scalar(widen(result[i])).re, exact[i], magnitudes[i], tolerance);
  });
  atomicAdd(&total->error_squared, sums.error_squared);
  atomicAdd(&total->exact_squared, sums.exact_squared);
  atomicAdd(&total->in_norm.squares, sums.in_norm.squares);
  atomicAdd(&total->in_norm.count, sums.in_norm.count);
  // Positive doubles order as their bits do.
  atomicMax(reinterpret_cast<long long*>(&total->worst), __double_as_longlong(sums.worst));
}

}  // namespace

void fill_input(const DenseInput& input, Element type, bool is_left, void* data, double* values,
                double* magnitudes) {
  const DeviceArray<double> sums(input.count_lines() + 1);  // never empty
  sum_lines<<<kBlocks, kThreads>>>(input, sums.get());
  with_type(type, [&](auto element) {
    fill<<<kBlocks, kThreads>>>(input, type, is_left, sums.get(),
                                static_cast<decltype(element)*>(data), values, magnitudes);
  });
  check_cuda(cudaGetLastError(), "fill a matrix");
  check_cuda(cudaDeviceSynchronize(), "fill a matrix");  // before the sums are freed
}

void plain_fp64_on_gpu(const Shape& shape, const double* a, const double* b, double* c) {
  // A Problem is row-major, so its first factor is B.
  multiply_fp64<<<kBlocks, kThreads>>>(problem_of(shape, kModes[0]), b, a, c);
  check_cuda(cudaGetLastError(), "compute the exact result");
}

Deviation measure_deviation(const void* result, const double* exact, const double* magnitudes,
                            std::int64_t count, const Tolerance& tolerance) {
  static const DeviceArray<ErrorSums> on_gpu(1);
  check_cuda(cudaMemset(on_gpu.get(), 0, sizeof(ErrorSums)), "clear the sums");
  with_type(tolerance.type, [&](auto element) {
    compare<<<kBlocks, kThreads>>>(static_cast<const decltype(element)*>(result), exact, magnitudes,
                                   count, tolerance, on_gpu.get());
  });
  check_cuda(cudaGetLastError(), "check a result");
  ErrorSums sums;
  check_cuda(cudaMemcpy(&sums, on_gpu.get(), sizeof sums, cudaMemcpyDefault), "check a result");
  return sums.deviation();
}

}  // namespace fastgemm::bench
