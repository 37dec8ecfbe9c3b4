#include "bench/cublas_peer.h"

#include <stdexcept>

namespace fastgemm::bench {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
  }
}

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

int as_int(std::int64_t size) { return static_cast<int>(size); }

}  // namespace

CublasPeer::CublasPeer() { check(cublasCreate(&handle_)); }

CublasPeer::~CublasPeer() { cublasDestroy(handle_); }

int CublasPeer::version() const {
  int number = 0;
  check(cublasGetVersion(handle_, &number));
  return number;
}

template <class Scalar>
void CublasPeer::multiply_as(const Shape& shape, cudaDataType type, cublasComputeType_t compute,
                             const void* a, const void* b, void* c) const {
  const Scalar one = 1;
  const Scalar zero = 0;
  const int m = as_int(shape.m);
  if (shape.batch == 1) {
    check(cublasGemmEx(handle_, operation(shape.transa), operation(shape.transb), m,
                       as_int(shape.n), as_int(shape.k), &one, a, type, as_int(shape.lda()), b,
                       type, as_int(shape.ldb()), &zero, c, type, m, compute, CUBLAS_GEMM_DEFAULT));
  } else {
    check(cublasGemmStridedBatchedEx(
        handle_, operation(shape.transa), operation(shape.transb), m, as_int(shape.n),
        as_int(shape.k), &one, a, type, as_int(shape.lda()), shape.m * shape.k, b, type,
        as_int(shape.ldb()), shape.n * shape.k, &zero, c, type, m, shape.m * shape.n,
        as_int(shape.batch), compute, CUBLAS_GEMM_DEFAULT));
  }
}

void CublasPeer::multiply(const Shape& shape, Element type, Math math, const void* a, const void* b,
                          void* c) const {
  if (type != Element::f32) {
    multiply_as<float>(shape, type == Element::f16 ? CUDA_R_16F : CUDA_R_16BF, CUBLAS_COMPUTE_32F,
                       a, b, c);
  } else if (math == Math::tf32 || shape.batch > 1) {
    multiply_as<float>(shape, CUDA_R_32F,
                       math == Math::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, a, b,
                       c);
  } else {
    const float one = 1;
    const float zero = 0;
    check(cublasSgemm(handle_, operation(shape.transa), operation(shape.transb), as_int(shape.m),
                      as_int(shape.n), as_int(shape.k), &one, static_cast<const float*>(a),
                      as_int(shape.lda()), static_cast<const float*>(b), as_int(shape.ldb()), &zero,
                      static_cast<float*>(c), as_int(shape.m)));
  }
}

void CublasPeer::multiply_fp64(const Shape& shape, const double* a, const double* b,
                               double* c) const {
  multiply_as<double>(shape, CUDA_R_64F, CUBLAS_COMPUTE_64F, a, b, c);
}

}  // namespace fastgemm::bench
