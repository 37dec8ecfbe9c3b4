// cuBLAS, as the peer to measure against. The library itself never links it.
#pragma once

#include <cublas_v2.h>

#include "bench/shapes.h"
#include "core/problem.h"

namespace fastgemm::bench {

class CublasPeer {
 public:
  CublasPeer();
  CublasPeer(const CublasPeer&) = delete;
  CublasPeer& operator=(const CublasPeer&) = delete;
  ~CublasPeer();

  int version() const;

  // C = A * B for dense matrices, with FP32 sums. Both FP32 modes are plain cublasSgemm.
  void multiply(const Shape& shape, Element type, Math math, const void* a, const void* b,
                void* c) const;

  void multiply_fp64(const Shape& shape, const double* a, const double* b, double* c) const;

 private:
  template <class Scalar>
  void multiply_as(const Shape& shape, cudaDataType type, cublasComputeType_t compute,
                   const void* a, const void* b, void* c) const;

  cublasHandle_t handle_ = nullptr;
};

}  // namespace fastgemm::bench
