// A call as the user spelled it, and its checked translation into a Problem.
#pragma once

#include <fastgemm/fastgemm.h>

#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

// Kernels index with 32-bit rows and columns. Offsets and strides are 64-bit.
inline constexpr std::int64_t kMaxSize = 0x7fffffff;

// Transposes that BLAS libraries accept besides FASTGEMM_NO_TRANS and FASTGEMM_TRANS.
inline constexpr int kConjTrans = 113;
inline constexpr int kConjNoTrans = 114;

struct Call {
  const char* routine;
  fastgemm_type input;
  fastgemm_type output;
  fastgemm_layout layout;
  int transa;  // a CBLAS constant, or a Fortran letter if `letters` is set
  int transb;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  float alpha;
  const void* a;
  std::int64_t lda;
  const void* b;
  std::int64_t ldb;
  float beta;
  void* c;
  std::int64_t ldc;
  std::int64_t stride_a = 0;
  std::int64_t stride_b = 0;
  std::int64_t stride_c = 0;
  std::int64_t batch = 1;
  bool letters = false;
};

// Whether a valid transa or transb of the call asks for the transpose.
bool transposes(const Call& call, int trans);

// Throws an ArgumentError for the argument that netlib's BLAS would report.
Problem describe(const Call& call);

}  // namespace fastgemm
