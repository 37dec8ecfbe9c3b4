// Multiplies matrices in ordinary memory through cblas_sgemm and cblas_hgemm, beside OpenBLAS.
#include <dlfcn.h>
#include <fastgemm/cblas.h>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <string_view>
#include <vector>

#include "core/error_bound.h"
#include "tools/without_arguments.h"

namespace fastgemm::tools {
namespace {

using Sgemm = decltype(&cblas_sgemm);
constexpr CBLAS_LAYOUT kRowMajor = CblasRowMajor;
constexpr CBLAS_TRANSPOSE kAsIs = CblasNoTrans;
constexpr float kUnwritten = std::numeric_limits<float>::quiet_NaN();

// Square and row-major.
struct Operands {
  int n;
  std::vector<float> a;
  std::vector<float> b;
};

// Through its own handle, since the plain name is fastgemm's in this program.
Sgemm find_openblas() {
  void* const library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : reinterpret_cast<Sgemm>(dlsym(library, "cblas_sgemm"));
}

std::vector<float> random_matrix(int n, unsigned seed) {
  std::minstd_rand engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(static_cast<std::size_t>(n) * n);
  std::generate(values.begin(), values.end(), [&] { return uniform(engine); });
  return values;
}

// Rounds `values` to FP16 in place, and returns their bits.
std::vector<fastgemm_half> round_to_half(std::vector<float>& values) {
  std::vector<fastgemm_half> bits;
  bits.reserve(values.size());
  for (float& value : values) {
    bits.push_back(narrow<Half>(value).bits);
    value = widen(Half{bits.back()});
  }
  return bits;
}

// The best of a few, since the first call may have to start the GPU.
template <class Product>
double best_seconds(const Product& product) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int round = 0; round < 3; ++round) {
    const auto start = Clock::now();
    product();
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  return best.count();
}

struct Accuracy {
  double error;  // in norm, relative to the FP64 result
  bool within_bound;
};

// Checks a spread of whole rows, the first and the last among them.
Accuracy measure_accuracy(const Operands& in, const std::vector<float>& c, Element type) {
  constexpr std::size_t kRows = 16;
  const bool tf32 = std::string_view(fastgemm_info()).find("MATH=tf32") != std::string_view::npos;
  const ErrorBound bound = error_bound(type, type, tf32 ? Math::tf32 : Math::fp32, in.n, 1);
  const auto n = static_cast<std::size_t>(in.n);
  double error_squared = 0;
  double exact_squared = 0;
  bool within_bound = true;
  for (std::size_t sample = 0; sample < kRows; ++sample) {
    const std::size_t i = sample * (n - 1) / (kRows - 1);
    std::vector<double> exact(n);
    std::vector<double> magnitude(n);
    for (std::size_t l = 0; l < n; ++l) {
      for (std::size_t j = 0; j < n; ++j) {
        const double term = double{in.a[i * n + l]} * in.b[l * n + j];
        exact[j] += term;
        magnitude[j] += std::abs(term);
      }
    }
    for (std::size_t j = 0; j < n; ++j) {
      const double error = std::abs(c[i * n + j] - exact[j]);
      within_bound = within_bound && error <= bound.at(magnitude[j], exact[j]);
      error_squared += error * error;
      exact_squared += exact[j] * exact[j];
    }
  }
  return {std::sqrt(error_squared / exact_squared), within_bound};
}

bool report(const char* routine, const char* kernel, double seconds, const Operands& in,
            const std::vector<float>& c, Element type) {
  const Accuracy accuracy = measure_accuracy(in, c, type);
  fmt::print("{:5}  {:<21} {:<28} {:9.3f} {:9.0f} {:9.1e}  {}\n", in.n, routine, kernel,
             seconds * 1e3, 2e-9 * std::pow(in.n, 3) / seconds, accuracy.error,
             accuracy.within_bound ? "ok" : "WRONG");
  return accuracy.within_bound;
}

bool show_sgemm(const Operands& in, Sgemm sgemm) {
  const int n = in.n;
  std::vector<float> c(in.a.size(), kUnwritten);
  const double seconds = best_seconds([&] {
    sgemm(kRowMajor, kAsIs, kAsIs, n, n, n, 1, in.a.data(), n, in.b.data(), n, 0, c.data(), n);
  });
  const bool ours = sgemm == &cblas_sgemm;
  return report(ours ? "fastgemm cblas_sgemm" : "OpenBLAS cblas_sgemm",
                ours ? fastgemm_last_kernel() : "-", seconds, in, c, Element::f32);
}

bool show_hgemm(Operands in) {
  const int n = in.n;
  const std::vector<fastgemm_half> a = round_to_half(in.a);
  const std::vector<fastgemm_half> b = round_to_half(in.b);
  std::vector<fastgemm_half> c(a.size(), narrow<Half>(kUnwritten).bits);
  const double seconds = best_seconds([&] {
    cblas_hgemm(kRowMajor, kAsIs, kAsIs, n, n, n, narrow<Half>(1).bits, a.data(), n, b.data(), n, 0,
                c.data(), n);
  });
  std::vector<float> wide(c.size());
  std::transform(c.begin(), c.end(), wide.begin(), [](auto bits) { return widen(Half{bits}); });
  return report("fastgemm cblas_hgemm", fastgemm_last_kernel(), seconds, in, wide, Element::f16);
}

int run_demo() {
  const Sgemm openblas = find_openblas();
  if (openblas == nullptr) {
    fmt::print("The demo needs OpenBLAS (libopenblas.so.0) to compare with.\n");
    return 1;
  }
  const std::string_view info = fastgemm_info();
  const std::string_view machine = info.substr(0, info.find("settings"));
  const bool has_gpu = machine.find("no GPU is in use") == std::string_view::npos;
  fmt::print("{}\n", machine);

  fmt::print("{:>5}  {:<21} {:<28} {:>9} {:>9} {:>9}\n", "n", "routine", "kernel", "ms", "GFLOP/s",
             "error");
  bool all_right = true;
  for (const int n : has_gpu ? std::vector{64, 2048, 6144} : std::vector{64, 512, 1024}) {
    const Operands in{n, random_matrix(n, 1), random_matrix(n, 2)};
    all_right &= show_sgemm(in, openblas);
    all_right &= show_sgemm(in, &cblas_sgemm);
    all_right &= show_hgemm(in);
  }
  fmt::print(
      "\nThe matrices are n x n and in ordinary memory, so times include any copies to the GPU.\n"
      "Kernel 'host' is the CPU. Errors are relative to FP64, in norm, over 16 rows.\n");
  return all_right ? 0 : 1;
}

}  // namespace
}  // namespace fastgemm::tools

int main(int argc, char** argv) {
  return fastgemm::tools::without_arguments(
      argc, argv, "Multiplies a few matrices beside OpenBLAS.", fastgemm::tools::run_demo);
}
