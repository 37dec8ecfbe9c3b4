#include "bench/device_data.h"

#include "bench/resources.h"

namespace fastgemm::bench {
namespace {

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;

template <class Body>
__device__ void for_each_index(std::int64_t count, Body body) {
  for (std::int64_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads)
    body(i);
}

template <class T>
__global__ void fill(DenseInput input, testing::Generator generator, double* values,
                     double* magnitudes) {
  const std::int64_t k = generator.k;
  for_each_index(input.batch * input.rows * k, [&](std::int64_t i) {
    const std::int64_t first_row = i / (input.rows * k) * input.rows;
    const T value =
        narrow<T>(generator(input.k_major ? testing::Place{input.is_b, i / k, i % k}
                                          : testing::Place{input.is_b, first_row + i % input.rows,
                                                           i / input.rows % k}));
    static_cast<T*>(input.data)[i] = value;
    values[i] = widen(value);
    magnitudes[i] = fabs(values[i]);
  });
}

struct Sums {
  double error_squared;
  double exact_squared;
  unsigned long long worst_bits;  // NOLINT(google-runtime-int): positive doubles order as these do
};

template <class T>
__global__ void compare(const T* result, const double* exact, const double* magnitudes,
                        std::int64_t count, testing::ErrorBound bound, Sums* sums) {
  double error_squared = 0;
  double exact_squared = 0;
  double worst = 0;
  for_each_index(count, [&](std::int64_t i) {
    const double value = widen(result[i]);
    if (!isfinite(exact[i]) && (value == exact[i] || (isnan(value) && isnan(exact[i])))) return;
    const double error = fabs(value - exact[i]);
    error_squared += error * error;
    exact_squared += exact[i] * exact[i];
    worst = isfinite(error) ? fmax(worst, error / bound.at(magnitudes[i], exact[i])) : INFINITY;
  });
  atomicAdd(&sums->error_squared, error_squared);
  atomicAdd(&sums->exact_squared, exact_squared);
  atomicMax(&sums->worst_bits, __double_as_longlong(worst));
}

}  // namespace

void fill_input(const DenseInput& input, const testing::Generator& generator, double* values,
                double* magnitudes) {
  with_type(input.type, [&](auto type) {
    fill<decltype(type)><<<kBlocks, kThreads>>>(input, generator, values, magnitudes);
  });
  check_cuda(cudaGetLastError(), "fill a matrix");
}

Deviation measure_deviation(const void* result, Element type, const double* exact,
                            const double* magnitudes, std::int64_t count,
                            const testing::ErrorBound& bound) {
  static const DeviceArray<Sums> on_card(1);
  check_cuda(cudaMemset(on_card.get(), 0, sizeof(Sums)), "clear the sums");
  with_type(type, [&](auto element) {
    compare<<<kBlocks, kThreads>>>(static_cast<const decltype(element)*>(result), exact, magnitudes,
                                   count, bound, on_card.get());
  });
  Sums sums{};
  check_cuda(cudaMemcpy(&sums, on_card.get(), sizeof sums, cudaMemcpyDefault), "check a result");
  return {sums.error_squared == 0 ? 0 : sqrt(sums.error_squared / sums.exact_squared),
          std::bit_cast<double>(sums.worst_bits)};
}

}  // namespace fastgemm::bench
