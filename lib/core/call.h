// A call as the user spelled it, and its checked translation into a Problem.
#pragma once

#include <fastgemm/fastgemm.h>

#include <compare>
#include <cstdint>

#include "core/problem.h"

namespace fastgemm {

// Kernels index with 32-bit rows and columns. Offsets and strides are 64-bit.
inline constexpr std::int64_t kMaxSize = 0x7fffffff;

// Transposes that BLAS libraries accept besides FASTGEMM_NO_TRANS and FASTGEMM_TRANS.
inline constexpr int kConjTrans = FASTGEMM_CONJ_TRANS;
inline constexpr int kConjNoTrans = 114;

// What fastgemm_matmul and cuBLASLt add to a call. Its `c` is then the result.
struct CallFusion {
  const void* addend = nullptr;  // what beta scales, if that is not the result itself
  std::int64_t ld_addend = 0;
  std::int64_t stride_addend = 0;
  const void* bias = nullptr;
  std::int64_t stride_bias = 0;
  int bias_axis = FASTGEMM_BIAS_PER_COLUMN;
  int activation = FASTGEMM_NO_ACTIVATION;
  const void* alpha = nullptr;  // on the GPU, in place of the call's own
  const void* beta = nullptr;
  Element scalar_type = Element::f32;
  bool may_be_declined = false;  // so doubles, which only large products fuse, need not be refused
};

// The routines of Level 3, each with its own list of arguments.
enum class Signature : std::uint8_t {
  GEMM,
  GEMMT,
  SYRK,
  HERK,
  SYR2K,
  HER2K,
  SYMM,
  HEMM,
  TRMM,
  TRSM
};

constexpr bool has_side(Signature signature) { return signature >= Signature::SYMM; }
constexpr bool has_diag(Signature signature) { return signature >= Signature::TRMM; }
constexpr bool has_one_trans(Signature signature) {
  return signature >= Signature::SYRK && signature <= Signature::HER2K;
}
constexpr bool has_no_b(Signature signature) {
  return signature == Signature::SYRK || signature == Signature::HERK;
}
constexpr bool is_hermitian(Signature signature) {
  return signature == Signature::HERK || signature == Signature::HER2K ||
         signature == Signature::HEMM;
}

// In the terms of a product, whatever the routine; see as_product.
struct Call {
  const char* routine = "";
  Signature signature = Signature::GEMM;
  fastgemm_type input = FASTGEMM_F32;
  fastgemm_type output = FASTGEMM_F32;
  fastgemm_layout layout = FASTGEMM_COL_MAJOR;
  int transa = FASTGEMM_NO_TRANS;
  int transb = FASTGEMM_NO_TRANS;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Scalar alpha = 1;
  const void* a = nullptr;
  std::int64_t lda = 0;
  const void* b = nullptr;
  std::int64_t ldb = 0;
  Scalar beta = 0;
  void* c = nullptr;
  std::int64_t ldc = 0;
  std::int64_t stride_a = 0;
  std::int64_t stride_b = 0;
  std::int64_t stride_c = 0;
  std::int64_t batch = 1;
  fastgemm_side side = 0;
  fastgemm_uplo uplo = 0;
  fastgemm_diag diag = 0;
  bool has_real_diagonal = false;  // for cuBLAS's herkx, which is otherwise a gemmt
  bool any_size = false;           // lifts kMaxSize, for callers of a 64-bit BLAS
  bool has_pointers = false;       // the matrices are arrays of pointers, and have no strides
  const CallFusion* fusion = nullptr;
};

constexpr bool transposes(int trans) { return trans == FASTGEMM_TRANS || trans == kConjTrans; }

// From the arguments that its routine has, sets the rest of a call. A and B become the left and the
// right factor. A trmm or a trsm without a C works in place.
void as_product(Call& call);

// In its multiply-adds, beside a plain product of its sizes.
constexpr bool is_half_a_product(Signature signature) {
  return signature == Signature::GEMMT || has_no_b(signature) || has_diag(signature);
}

template <class Matrix>
bool is_aligned(const Matrix& matrix) {
  return (reinterpret_cast<std::uintptr_t>(matrix.data) & (size_of(part_of(matrix.type)) - 1)) == 0;
}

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

}  // namespace fastgemm
