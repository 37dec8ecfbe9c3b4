// Prints the speed of the first steps towards a GEMM, and the GPU's peaks. Needs sm_80 or later.
#include <fastgemm/fastgemm.h>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <stdexcept>

#include "tools/bench/resources.h"
#include "tools/ladder/ladder.h"

namespace fastgemm::ladder {
namespace {

using bench::DeviceArray;

constexpr unsigned kSide = 4096;
constexpr std::int64_t kElements = std::int64_t{kSide} * kSide;

void print_speed(const Rung& rung, const char* unit) {
  constexpr int kLaunches = 4;
  const bench::Event start;
  const bench::Event stop;
  std::vector<double> times(7);
  for (double& time : times) {
    rung.launch();
    start.record();
    for (int i = 0; i < kLaunches; ++i) rung.launch();
    stop.record();
    time = stop.microseconds_since(start) / kLaunches;
  }
  check_cuda(cudaGetLastError(), "launch a kernel");
  std::ranges::sort(times);
  fmt::print("| {} | {:.3g} {} |\n", rung.name, rung.work / times[times.size() / 2] * 1e-6, unit);
}

std::vector<float> fetch_and_poison(float* c) {
  std::vector<float> values(kElements);
  check_cuda(cudaMemcpy(values.data(), c, kElements * sizeof(float), cudaMemcpyDefault), "read C");
  check_cuda(cudaMemset(c, 0xff, kElements * sizeof(float)), "poison C");
  return values;
}

void measure_first_steps() {
  // Small integers, so that every order of summation gives the same bits.
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::vector<float> inputs(2 * kElements);
  for (float& value : inputs) value = static_cast<float>(random() % 61) - 30;
  const DeviceArray<float> matrices(3 * kElements);
  float* const a = matrices.get();
  float* const b = a + kElements;
  float* const c = b + kElements;
  check_cuda(cudaMemcpy(a, inputs.data(), inputs.size() * sizeof(float), cudaMemcpyDefault),
             "copy A and B");
  if (fastgemm_sgemm(FASTGEMM_ROW_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, kSide, kSide, kSide,
                     1, a, kSide, b, kSide, 0, c, kSide, nullptr) != FASTGEMM_SUCCESS) {
    throw std::runtime_error(fastgemm_last_error());
  }
  const std::vector<float> expected = fetch_and_poison(c);
  for (const Rung& rung : first_steps(a, b, c, kSide)) {
    print_speed(rung, "TFLOP/s");
    if (fetch_and_poison(c) != expected) throw std::runtime_error("that result is wrong");
  }
}

void measure_peaks(const cudaDeviceProp& gpu) {
  constexpr std::int64_t kFloats = std::int64_t{1} << 28;
  const DeviceArray<float> data(kFloats);
  check_cuda(cudaMemset(data.get(), 0x3c, kFloats * sizeof(float)), "fill memory");
  for (const Rung& rung : instruction_peaks(gpu, data.get())) print_speed(rung, "TFLOP/s");
  print_speed(memory_peak(data.get(), kFloats, data.get()), "TB/s");
}

}  // namespace
}  // namespace fastgemm::ladder

int main() {
  try {
    cudaDeviceProp gpu{};
    fastgemm::check_cuda(cudaGetDeviceProperties(&gpu, 0), "find a GPU");
    fmt::print("{}\n| first steps, then peaks | speed |\n|---|---|\n", gpu.name);
    fastgemm::ladder::measure_first_steps();
    fastgemm::ladder::measure_peaks(gpu);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "fastgemm-ladder: {}\n", error.what());
    return 1;
  }
}
