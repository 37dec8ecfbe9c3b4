// Translates cublasLtMatmul: D = epilogue(alpha op(A) op(B) + beta C).
#pragma once

#include "core/function_ref.h"
#include "cublas/library.h"

namespace fastgemm::cublas {

struct LtMatrix {
  const void* data;
  Descriptor layout;
};

struct LtMatmul {
  Handle handle;
  Descriptor matmul;
  const void* alpha;
  LtMatrix a;
  LtMatrix b;
  const void* beta;
  LtMatrix c;
  LtMatrix d;
  const void* algorithm;
  void* workspace;
  std::size_t workspace_bytes;
  void* stream;
};

bool is_small(const Library& library, const LtMatmul& matmul);

Status run(const Library& library, const char* name, const LtMatmul& matmul,
           FunctionRef<Status> original);

}  // namespace fastgemm::cublas
