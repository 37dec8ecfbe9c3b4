// The grouped batches of oneMKL and OpenBLAS, which become strided batches where they can.
#pragma once

#include "blas/caller.h"

namespace fastgemm {

// The arguments of cblas_sgemm_batch. Sizes and scalars come once for each group, and pointers once
// for each product.
struct Groups {
  int layout;
  const int* transa;
  const int* transb;
  BlasInts m, n, k;
  const void* alpha;
  const void* const* a;
  BlasInts lda;
  const void* const* b;
  BlasInts ldb;
  const void* beta;
  void* const* c;
  BlasInts ldc;
  std::int64_t count;
  BlasInts sizes;
};

// A mistake in any group leaves every C untouched.
void multiply_groups(const Caller& caller, const Groups& groups, const Caller::Original& original);

}  // namespace fastgemm
