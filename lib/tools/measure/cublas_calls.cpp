// What fastgemm adds to a call that it passes on to cuBLAS: the CPU's time to queue one, through
// the preloaded name and straight in cuBLAS. Each figure is the median of short turns.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/stopwatch.h"
#include "cublas/abi.h"
#include "tools/bench/resources.h"
#include "tools/without_arguments.h"

namespace {

using namespace fastgemm::cublas;

template <class... Arguments>
void call(void* function, Arguments... arguments) {
  if (reinterpret_cast<Status (*)(Arguments...)>(function)(arguments...) != kSuccess)
    throw std::runtime_error("cuBLAS failed");
}

// Returns whether the call was passed on, at a cost of under a microsecond.
template <class Multiply>
bool time_calls(void* cublas, const char* name, const char* label, const Multiply& multiply) {
  constexpr int kTurns = 101;
  constexpr int kCalls = 50;
  void* const functions[] = {dlsym(cublas, name), dlsym(RTLD_DEFAULT, name)};
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * kTurns; ++turn) {
    cudaDeviceSynchronize();
    const fastgemm::Stopwatch stopwatch;
    for (int i = 0; i < kCalls; ++i) multiply(functions[turn % 2]);
    times[turn % 2].push_back(1e6 * stopwatch.seconds() / kCalls);
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  const double alone = times[0][kTurns / 2];
  const double ours = times[1][kTurns / 2];
  fmt::print("{:<15} {:<24} {:9.2f} {:9.2f}  {}\n", name, label, alone, ours,
             fastgemm_last_kernel());
  return ours < alone + 1 && std::string_view(fastgemm_last_kernel()) == "cublas";
}

bool measure(void* cublas, Handle handle, const char* label, int size, int type, int compute) {
  const fastgemm::bench::DeviceArray<float> memory(3 * std::int64_t{size} * size);
  float* const a = memory.get();
  float* const b = a + std::int64_t{size} * size;
  float* const c = b + std::int64_t{size} * size;
  const float one = 1;
  const float zero = 0;
  const bool is_quick = time_calls(cublas, "cublasGemmEx", label, [&](void* function) {
    call(function, handle, kOpN, kOpN, size, size, size, &one, a, type, size, b, type, size, &zero,
         c, type, size, compute, kDefaultAlgorithm);
  });
  Descriptor matmul = nullptr;
  Descriptor layout = nullptr;
  const std::int64_t side = size;
  call(dlsym(cublas, kCreateMatmul.name), &matmul, compute, kR32F);
  call(dlsym(cublas, kCreateLayout.name), &layout, type, side, side, side);
  return time_calls(cublas, "cublasLtMatmul", label,
                    [&](void* function) {
                      call(function, handle, matmul, &one, a, layout, b, layout, &zero, c, layout,
                           c, layout, nullptr, nullptr, std::size_t{0}, nullptr);
                    }) &&
         is_quick;
}

int measure_all() {
  void* cublas = dlopen("libcublas.so.13", RTLD_NOW);
  if (cublas == nullptr) cublas = dlopen("libcublas.so.12", RTLD_NOW);
  if (cublas == nullptr || dlsym(RTLD_DEFAULT, "cublasGemmEx") == nullptr) {
    fmt::print(stderr, "this needs `fastgemm run`, and cuBLAS on the library path\n");
    return 2;
  }
  Handle handle = nullptr;
  call(dlsym(cublas, "cublasCreate_v2"), &handle);
  fmt::print("{:<40}  alone us   ours us  kernel\n", "call");
  const std::array are_quick{
      measure(cublas, handle, "FP32, 64 cubed", 64, kR32F, kCompute32F),
      measure(cublas, handle, "FP32, 512 cubed", 512, kR32F, kCompute32F),
      measure(cublas, handle, "TF32, 1024 cubed", 1024, kR32F, kComputeTf32),
      measure(cublas, handle, "bfloat16, 1024 cubed", 1024, kR16BF, kCompute32F)};
  return std::ranges::all_of(are_quick, std::identity()) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return fastgemm::tools::without_arguments(
      argc, argv, "Times cuBLAS calls that fastgemm passes on. Start it with `fastgemm run`.",
      measure_all);
}
