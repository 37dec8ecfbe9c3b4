#include "kernels/launch.h"

#include <algorithm>
#include <array>

#include "kernels/cuda_check.h"

namespace fastgemm {

void launch_kernel(KernelHandle& kernel, const Queue& queue, const Grid& grid, const void* args) {
  constexpr int kSharedBytesUnasked = 48 * 1024;
  if ((grid.shared_bytes > kSharedBytesUnasked || queue.only_loads) &&
      kernel.prepared_in != queue.context_id) {
    check_cuda(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    std::max(grid.shared_bytes, kSharedBytesUnasked)),
               "reserve shared memory");
    kernel.prepared_in = queue.context_id;
  }
  if (queue.only_loads) return;  // which reserving has done

  std::array<cudaLaunchAttribute, 2> attributes{};
  unsigned count = 0;
  // See ptx::wait_for_earlier_kernels. In a graph this would add edge data, and a program that
  // lists the edges without asking for that gets an error.
  if (queue.device->sm90_features && !queue.is_captured) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(grid.blocks)),
                                  dim3(static_cast<unsigned>(grid.threads)),
                                  static_cast<std::size_t>(grid.shared_bytes),
                                  static_cast<cudaStream_t>(queue.stream),
                                  attributes.data(),
                                  count};
  void* parameters[] = {const_cast<void*>(args)};
  check_cuda(cudaLaunchKernelExC(&config, kernel.function, parameters), "launch a kernel");
}

}  // namespace fastgemm
