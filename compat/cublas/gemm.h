// Translates the GEMMs of cuBLAS, which are all special cases of this one.
#pragma once

#include "core/function_ref.h"
#include "core/small_product.h"
#include "cublas/library.h"

namespace fastgemm::cublas {

struct GemmMatrix {
  const void* data;
  int type;
  std::int64_t ld;
  std::int64_t stride = 0;
};

struct Gemm {
  Handle handle;
  int transa;
  int transb;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  const void* alpha;
  GemmMatrix a;
  GemmMatrix b;
  const void* beta;
  GemmMatrix c;
  int compute_type;
  int algorithm = kDefaultAlgorithm;
  std::int64_t batch = 1;
  bool has_pointers = false;
};

inline bool is_small(const Gemm& gemm) {
  return is_small_product({gemm.m, gemm.n, gemm.k, gemm.batch},
                          gemm.a.type == kC32F || gemm.a.type == kC64F);
}

Status run(const Library& library, const char* name, const Gemm& gemm,
           FunctionRef<Status> original);

}  // namespace fastgemm::cublas
