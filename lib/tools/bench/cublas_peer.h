// cuBLAS, as a peer to measure against. It is loaded at run time, and the library never calls it.
#pragma once

#include <memory>

#include "core/call.h"
#include "tools/bench/shape.h"

namespace fastgemm::bench {

class CublasPeer {
 public:
  // Null if no cuBLAS can be found and started on the current GPU.
  static std::unique_ptr<CublasPeer> load();

  CublasPeer() = default;
  CublasPeer(const CublasPeer&) = delete;
  CublasPeer& operator=(const CublasPeer&) = delete;
  ~CublasPeer();

  std::string version() const;

  // C = A * B for dense matrices. Both FP32 modes are plain cublasSgemm.
  void multiply(const Shape& shape, Element type, Math math, const void* a, const void* b,
                void* c) const;

  // A call of call_of_routine. A gemmt is cuBLAS's syrkx.
  void run_routine(std::string_view name, const Call& x) const;

  void multiply_fp64(const Shape& shape, const double* a, const double* b, double* c) const;

 private:
  // Declared here, since a machine can have the library without its headers. Enumerations are ints.
  struct Functions {
    int (*create)(void** handle);
    int (*destroy)(void* handle);
    int (*version)(void* handle, int* version);
    const char* (*status_string)(int status);
    int (*sgemm)(void* handle, int transa, int transb, int m, int n, int k, const float* alpha,
                 const void* a, int lda, const void* b, int ldb, const float* beta, void* c,
                 int ldc);
    int (*gemm)(void* handle, int transa, int transb, int m, int n, int k, const void* alpha,
                const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                const void* beta, void* c, int c_type, int ldc, int compute, int algorithm);
    int (*gemm_batched)(void* handle, int transa, int transb, int m, int n, int k,
                        const void* alpha, const void* a, int a_type, int lda,
                        std::int64_t stride_a, const void* b, int b_type, int ldb,
                        std::int64_t stride_b, const void* beta, void* c, int c_type, int ldc,
                        std::int64_t stride_c, int batch, int compute, int algorithm);
  };

  bool start(void* library);
  void check(int status) const;

  template <class Sum>
  void multiply_as(const Shape& shape, int type, int compute, const void* a, const void* b,
                   void* c) const;

  Functions functions_{};
  void* library_ = nullptr;
  void* handle_ = nullptr;
};

}  // namespace fastgemm::bench
