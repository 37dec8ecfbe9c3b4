// OpenBLAS, through a handle of its own so that fastgemm cannot stand in for it. Its rounding
// varies with the processor, so it only stands for the exact result: in FP64, or on small integers.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "host/blas_library.h"

namespace fastgemm::testing {

// For dense rows of length k: result[i * n + j] = a[i] . b[j].
template <class T>
std::vector<T> openblas_product(const std::vector<T>& a, const std::vector<T>& b, std::int64_t m,
                                std::int64_t n, std::int64_t k) {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error("the tests need libopenblas.so.0");
  auto* const gemm =
      reinterpret_cast<FortranGemm<T>*>(dlsym(library, sizeof(T) == 4 ? "sgemm_" : "dgemm_"));

  std::vector<T> result(static_cast<std::size_t>(m * n));
  const T one = 1;
  const T zero = 0;
  if (m != 0 && n != 0 && k != 0) {
    gemm("T", "N", &n, &m, &k, &one, b.data(), &k, a.data(), &k, &zero, result.data(), &n, 1, 1);
  }
  return result;
}

}  // namespace fastgemm::testing
