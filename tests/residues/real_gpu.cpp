#include <iostream>

#include "cuda/device.h"
#include "kernels/cuda_check.h"
#include "kernels/residues/names.h"
#include "residues/gpu.h"
#include "support/run_tests.h"

namespace fastgemm::testing {

const Gpu& the_gpu() {
  static const DeviceInfo info = open_device(0).info();
  static const Gpu gpu{info, runs_on(ResidueKernel::wgmma, info), false};
  return gpu;
}

std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), "allocate");
  check_cuda(cudaMemset(memory, 0xff, bytes), "fill");
  return {static_cast<std::byte*>(memory), cudaFree};
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy");
}

}  // namespace fastgemm::testing

int main(int argc, char** argv) {
  using namespace fastgemm::testing;
  if (cudaFree(nullptr) == cudaSuccess && runs_on(fastgemm::ResidueKernel::mma, the_gpu().info))
    return run_tests(argc, argv);
  std::cout << "skipped: there is no GPU that runs these kernels\n";
  return kSkipped;
}
