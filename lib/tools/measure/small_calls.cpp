// What fastgemm adds to a small call, from one thread and from many: before the driver is loaded,
// and then with the card started. Each figure is the median of short turns.
#include <dlfcn.h>
#include <fastgemm/fastgemm.h>
#include <fmt/core.h>

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/stopwatch.h"
#include "host/blas_library.h"
#include "tools/without_arguments.h"

extern "C" fastgemm::FortranGemm<float> sgemm_;

namespace {

using Gemm = fastgemm::FortranGemm<float>;

struct Times {
  double alone;
  double ours;
};

// Microseconds for a call. The matrices are mapped by malloc, as large ones are, which is the case
// in which fastgemm cannot tell from the address that they are host memory.
Times time_calls(Gemm* own, std::int64_t size, int threads) {
  constexpr int kTurns = 41;
  const auto calls =
      static_cast<int>(std::clamp<std::int64_t>(20'000'000 / (size * size * size), 10, 2000));
  std::barrier turn(threads);
  std::array<std::vector<double>, 2> times;
  times.fill(std::vector<double>(static_cast<std::size_t>(kTurns) * threads));
  const auto work = [&](int thread) {
    const std::unique_ptr<float[]> memory(new float[1 << 24]);
    float* const a = memory.get();
    std::fill_n(a, 3 * size * size, 0.5F);
    const float one = 1;
    const float zero = 0;
    for (int i = 0; i < 2 * kTurns; ++i) {
      Gemm* const gemm = i % 2 == 0 ? own : sgemm_;
      turn.arrive_and_wait();
      const fastgemm::Stopwatch stopwatch;
      for (int call = 0; call < calls; ++call) {
        gemm("N", "N", &size, &size, &size, &one, a, &size, a + size * size, &size, &zero,
             a + 2 * size * size, &size, 1, 1);
      }
      times[i % 2][thread * kTurns + i / 2] = 1e6 * stopwatch.seconds() / calls;
    }
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
  }
  for (std::vector<double>& each : times) std::ranges::sort(each);
  return {times[0][times[0].size() / 2], times[1][times[1].size() / 2]};
}

// Returns how many figures are over 10% plus 0.5 us slower.
int measure(Gemm* own, const char* driver) {
  const int most_threads = std::min(16, static_cast<int>(std::thread::hardware_concurrency()));
  int slower = 0;
  for (const int threads : {1, most_threads}) {
    for (const int size : {4, 8, 16, 32, 64, 128}) {
      const auto [alone, ours] = time_calls(own, size, threads);
      const bool is_within = ours <= 1.1 * alone + 0.5;
      fmt::print("{:<10} {:7} {:5} {:9.3f} {:9.3f}{}\n", driver, threads, size, alone, ours,
                 is_within ? "" : " SLOWER");
      slower += is_within ? 0 : 1;
    }
  }
  return slower;
}

int measure_all() {
  // In the global scope, it is this program's own BLAS.
  const char* const path = std::getenv("BLAS");
  void* const library = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_GLOBAL) : nullptr;
  auto* const own =
      reinterpret_cast<Gemm*>(library != nullptr ? dlsym(library, "sgemm_") : nullptr);
  if (own == nullptr) {
    fmt::print(stderr, "name a library that has sgemm_ in the variable BLAS\n");
    return 2;
  }
  fmt::print("driver     threads  size  alone us   ours us\n");
  int slower = measure(
      own, dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr ? "loaded" : "not loaded");
  if (std::string_view(fastgemm_info()).find("runs on device") != std::string_view::npos) {
    slower += measure(own, "started");
  }
  return slower == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return fastgemm::tools::without_arguments(
      argc, argv,
      "Times small calls through fastgemm, and straight in the library that BLAS names.",
      measure_all);
}
