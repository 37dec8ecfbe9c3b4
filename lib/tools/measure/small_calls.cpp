// What fastgemm adds to a small call, from one thread and from many: before the driver is loaded,
// and then with the GPU started. Each figure is the median of short turns.
#include <dlfcn.h>
#include <fastgemm/fastgemm.h>
#include <fmt/core.h>

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/complex.h"
#include "core/stopwatch.h"
#include "host/blas_library.h"
#include "tools/without_arguments.h"

using fastgemm::Complex;
using fastgemm::FortranGemm;

extern "C" {
FortranGemm<float> sgemm_;
FortranGemm<double> dgemm_;
FortranGemm<Complex<float>> cgemm_;
FortranGemm<Complex<double>> zgemm_;
}

namespace {

struct Times {
  double alone;
  double ours;
};

// Microseconds for a call. The matrices are mapped by malloc, as large ones are, which is the case
// in which fastgemm cannot tell from the address that they are host memory.
template <class T>
Times time_calls(FortranGemm<T>* own, FortranGemm<T>* ours, std::int64_t size, int threads) {
  constexpr int kTurns = 21;
  const auto calls =
      static_cast<int>(std::clamp<std::int64_t>(5'000'000 / (size * size * size), 5, 1000));
  std::barrier turn(threads);
  std::array<std::vector<double>, 2> times;
  times.fill(std::vector<double>(static_cast<std::size_t>(kTurns) * threads));
  const auto work = [&](int thread) {
    const std::unique_ptr<T[]> memory(new T[(64 << 20) / sizeof(T)]);
    T* const a = memory.get();
    std::fill_n(a, 3 * size * size, fastgemm::Scalar(0.5, 0.25).as<T>());
    const T one = fastgemm::Scalar(1).as<T>();
    const T zero{};
    for (int i = 0; i < 2 * kTurns; ++i) {
      FortranGemm<T>* const gemm = i % 2 == 0 ? own : ours;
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
template <class T>
int measure(void* library, const char* name, FortranGemm<T>* our_gemm, const char* driver) {
  auto* const own = reinterpret_cast<FortranGemm<T>*>(dlsym(library, name));
  if (own == nullptr) throw std::runtime_error(fmt::format("that BLAS has no {}", name));
  const int most_threads = std::min(16, static_cast<int>(std::thread::hardware_concurrency()));
  int slower = 0;
  for (const int threads : {1, most_threads}) {
    for (const int size : {4, 8, 16, 32, 64, 128}) {
      const auto [alone, ours] = time_calls<T>(own, our_gemm, size, threads);
      const bool is_within = ours <= 1.1 * alone + 0.5;
      fmt::print("{:<7} {:<10} {:7} {:5} {:9.3f} {:9.3f}{}\n", name, driver, threads, size, alone,
                 ours, is_within ? "" : " SLOWER");
      slower += is_within ? 0 : 1;
    }
  }
  return slower;
}

int measure(void* library, const char* driver) {
  int slower = measure<float>(library, "sgemm_", sgemm_, driver);
  slower += measure<double>(library, "dgemm_", dgemm_, driver);
  slower += measure<Complex<float>>(library, "cgemm_", cgemm_, driver);
  return slower + measure<Complex<double>>(library, "zgemm_", zgemm_, driver);
}

int measure_all() {
  // In the global scope, it is this program's own BLAS.
  const char* const path = std::getenv("BLAS");
  void* const library = path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_GLOBAL) : nullptr;
  if (library == nullptr) {
    fmt::print(stderr, "name a library that has sgemm_ in the variable BLAS\n");
    return 2;
  }
  fmt::print("routine driver     threads  size  alone us   ours us\n");
  int slower =
      measure(library,
              dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr ? "loaded" : "not loaded");
  if (std::string_view(fastgemm_info()).find("runs on device") != std::string_view::npos) {
    slower += measure(library, "started");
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
