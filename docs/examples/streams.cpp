// An FP16 and a bfloat16 product, in flight together on two streams.
// nvcc streams.cpp $(pkg-config --cflags --libs fastgemm)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <fastgemm/fastgemm.hpp>
#include <iostream>

constexpr std::int64_t kSize = 1024;
constexpr std::int64_t kElements = kSize * kSize;

void require(bool ok, const char* message) {
  if (ok) return;
  std::cerr << message << "\n";
  std::exit(1);
}

void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

template <class T>
T* managed_matrix(float value) {
  T* matrix = nullptr;
  check(cudaMallocManaged(&matrix, kElements * sizeof(T)));
  std::fill_n(matrix, kElements, T(value));
  return matrix;
}

// Queues c = a * a and returns at once.
template <class Input, class Output>
void square(const Input* a, Output* c, cudaStream_t stream) {
  const fastgemm_status status =
      fastgemm::gemm(FASTGEMM_ROW_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, kSize, kSize, kSize,
                     1, a, kSize, a, kSize, 0, c, kSize, fastgemm::on_stream(stream));
  require(status == FASTGEMM_SUCCESS, fastgemm_last_error());
  std::cout << "queued " << fastgemm_last_kernel() << "\n";
}

int main() {
  auto* const halves = managed_matrix<__half>(0.5F);
  auto* const half_result = managed_matrix<__half>(0);
  auto* const bfloats = managed_matrix<__nv_bfloat16>(2);
  auto* const float_result = managed_matrix<float>(0);
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  check(cudaStreamCreate(&first));
  check(cudaStreamCreate(&second));

  square(halves, half_result, first);
  square(bfloats, float_result, second);

  check(cudaStreamSynchronize(first));
  check(cudaStreamSynchronize(second));
  std::cout << static_cast<float>(half_result[kElements - 1]) << " " << float_result[kElements - 1]
            << "\n";  // 256 4096
}
