// Times cblas_sgemm on ordinary memory, through fastgemm and straight in the host BLAS that
// FASTGEMM_HOST_BLAS names, from tiny to large shapes. The two take short turns, since a
// threaded BLAS has slow spells of a few milliseconds. Figures are medians.
#include <dlfcn.h>
#include <fastgemm/cblas.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <vector>

#include "core/stopwatch.h"
#include "tools/without_arguments.h"

namespace {

// 64-bit integers by value suit a 32-bit library too.
using Gemm = void(int, int, int, int64_t, int64_t, int64_t, float, const float*, int64_t,
                  const float*, int64_t, float, float*, int64_t);

template <class Call>
double seconds_each(int repeats, const Call& call) {
  const fastgemm::Stopwatch stopwatch;
  for (int i = 0; i < repeats; ++i) call();
  return stopwatch.seconds() / repeats;
}

double median(std::vector<double>& times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// Returns whether fastgemm is within 10% plus 0.5 us of the host BLAS.
bool measure(Gemm* host_gemm, int m, int n, int k) {
  const auto matrix = [](int rows, int cols) {
    return std::vector<float>(static_cast<std::size_t>(rows) * cols, 0.3F);
  };
  const std::vector<float> a = matrix(m, k);
  const std::vector<float> b = matrix(k, n);
  std::vector<float> c = matrix(m, n);
  const auto multiply = [&](auto* gemm) {
    return [&, gemm] {
      gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.data(), k, b.data(), n, 0,
           c.data(), n);
    };
  };
  seconds_each(8, multiply(cblas_sgemm));
  const double guess = seconds_each(2, multiply(host_gemm));
  const int repeats = std::clamp(static_cast<int>(5e-4 / guess), 1, 5000);
  std::vector<double> ours;
  std::vector<double> theirs;
  int rounds_on_gpu = 0;  // tells a wrong route from noise
  for (int round = 0; round < (guess > 0.02 ? 3 : 101); ++round) {
    const auto time_theirs = [&] {
      theirs.push_back(seconds_each(repeats, multiply(host_gemm)) * 1e6);
    };
    if (round % 2 == 1) time_theirs();
    ours.push_back(seconds_each(repeats, multiply(cblas_sgemm)) * 1e6);
    rounds_on_gpu += std::string_view(fastgemm_last_kernel()) != "host";
    if (round % 2 == 0) time_theirs();
  }
  // A median hides the few calls that the offload policy spends on trials.
  const double in_all =
      std::reduce(ours.begin(), ours.end()) / std::reduce(theirs.begin(), theirs.end());
  const bool within = median(ours) <= 1.1 * median(theirs) + 0.5;
  fmt::print("{:4} {:4} {:4} {:10.2f} {:10.2f} {:7.2f} {:4} of {:3}{}\n", m, n, k, median(theirs),
             median(ours), in_all, rounds_on_gpu, ours.size(), within ? "" : " SLOWER");
  return within;
}

int measure_all() {
  const char* const path = std::getenv("FASTGEMM_HOST_BLAS");
  void* const library = path != nullptr ? dlopen(path, RTLD_LAZY) : nullptr;
  void* symbol = nullptr;
  for (const char* name : {"cblas_sgemm", "scipy_cblas_sgemm64_"}) {
    if (library != nullptr && symbol == nullptr) symbol = dlsym(library, name);
  }
  if (symbol == nullptr) {
    static_cast<void>(std::fputs("name an OpenBLAS in FASTGEMM_HOST_BLAS\n", stderr));
    return 2;
  }
  // The largest is first, so that the rest run with the GPU started, which is the harder case.
  std::vector<std::array<int, 3>> shapes;
  for (const int size : {4096, 2048, 1024, 768, 512, 384, 256, 192, 128, 64, 32, 16, 8, 4, 2, 1}) {
    shapes.push_back({size, size, size});
  }
  for (const int wide : {4096, 1024, 256}) {
    for (const int thin : {1, 8, 64}) {
      shapes.insert(shapes.end(), {{thin, wide, wide},
                                   {wide, thin, wide},
                                   {wide, wide, thin},
                                   {thin, thin, wide},
                                   {wide, thin, thin}});
    }
  }
  fmt::print("   m    n    k    host us    ours us  in all  GPU rounds\n");
  int slower = 0;
  for (const auto& [m, n, k] : shapes) slower += !measure(reinterpret_cast<Gemm*>(symbol), m, n, k);
  fmt::print("{} of {} shapes are over 10% plus 0.5 us slower\n", slower, shapes.size());
  return slower == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return fastgemm::tools::without_arguments(
      argc, argv, "Times cblas_sgemm through fastgemm, and straight in FASTGEMM_HOST_BLAS.",
      measure_all);
}
