// A call as the user spelled it, and its checked translation into a Problem.
#pragma once

#include <fastgemm/fastgemm.h>

#include <compare>
#include <cstdint>
#include <optional>

#include "core/job.h"

namespace fastgemm {

// Kernels index with 32-bit rows and columns. Offsets and strides are 64-bit.
inline constexpr std::int64_t kMaxSize = 0x7fffffff;

// Transposes that BLAS libraries accept besides FASTGEMM_NO_TRANS and FASTGEMM_TRANS.
inline constexpr int kConjTrans = 113;
inline constexpr int kConjNoTrans = 114;

// CBLAS's names for the triangles of a symmetric matrix.
inline constexpr int kUpper = 121;
inline constexpr int kLower = 122;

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
  bool any_size = false;  // lifts kMaxSize, for callers of a 64-bit BLAS
  // Makes the call a ssyrk: transb, m, b and ldb are ignored. A constant or a letter, like transa.
  std::optional<int> uplo{};
};

// Whether a valid transa or transb of the call asks for the transpose.
bool transposes(const Call& call, int trans);

// A valid call's sizes as its caller gave them, for people to read.
struct CallShape {
  char transa;  // 'N' or 'T'
  char transb;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  std::int64_t batch;

  auto operator<=>(const CallShape&) const = default;
};

CallShape shape_of(const Call& call);

// Throws an ArgumentError for the argument that netlib's BLAS would report.
Problem describe(const Call& call);

// The same for any call, ssyrk too.
Job describe_job(const Call& call);

}  // namespace fastgemm
