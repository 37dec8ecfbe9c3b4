#include "kernels/launch.h"

#include <algorithm>
#include <array>

#include "core/integer.h"
#include "kernels/capture.h"

namespace fastgemm {
namespace {

// cudaGraphExecUpdate accepts a kernel with another size of cluster, but keeps the old size, and
// the graph then gives wrong results. With the size spelt out in empty nodes, it refuses the
// update.
void mark_cluster_size(cudaStream_t stream, int size) {
  for (int count = 1; count < size; ++count) {
    const CapturedGraph captured = graph_of(stream);
    cudaGraphNode_t node = nullptr;
    check_cuda(cudaGraphAddEmptyNode(&node, captured.graph, captured.leaves.data(),
                                     captured.leaves.size()),
               "add to the graph");
    check_cuda(set_leaves(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies),
               "add to the graph");
  }
}

// Hopper often gives a multiprocessor more than its share of a small grid, which then takes up to
// half as long again. So the blocks ask for so much shared memory that one more does not fit.
int padded_shared_bytes(const Grid& grid, std::int64_t blocks_each, const DeviceInfo& device) {
  constexpr int kLeastToPad = 8 * 1024;  // other kernels would rather have it as cache
  const bool pads = device.sm90_features && grid.shared_bytes >= kLeastToPad &&
                    (blocks_each == 2 || blocks_each == 3);
  return std::max(grid.shared_bytes,
                  pads ? device.shared_bytes / static_cast<int>(blocks_each + 1) : 0);
}

}  // namespace

void launch_kernel(KernelHandle& kernel, const Queue& queue, const Grid& grid, const void* args) {
  constexpr int kSharedBytesUnasked = 48 * 1024;
  const DeviceInfo& device = *queue.device;
  const int shared_bytes = padded_shared_bytes(
      grid, grid.cluster > 1 ? 1 : ceil_div(grid.blocks, device.multiprocessors), device);
  if ((shared_bytes > kSharedBytesUnasked || queue.only_loads) &&
      kernel.prepared_in != queue.context_id) {
    check_cuda(
        cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             std::max(padded_shared_bytes(grid, 2, device), kSharedBytesUnasked)),
        "reserve shared memory");
    kernel.prepared_in = queue.context_id;
  }
  if (queue.only_loads) return;  // which reserving has done

  if (queue.is_captured) mark_cluster_size(static_cast<cudaStream_t>(queue.stream), grid.cluster);
  std::array<cudaLaunchAttribute, 2> attributes{};
  unsigned count = 0;
  // See ptx::wait_for_earlier_kernels. In a graph this would add edge data, and a program that
  // lists the edges without asking for that gets an error.
  if (device.sm90_features && !queue.is_captured) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(grid.blocks)),
                                  dim3(static_cast<unsigned>(grid.threads)),
                                  static_cast<std::size_t>(shared_bytes),
                                  static_cast<cudaStream_t>(queue.stream),
                                  attributes.data(),
                                  count};
  void* parameters[] = {const_cast<void*>(args)};
  check_cuda(cudaLaunchKernelExC(&config, kernel.function, parameters), "launch a kernel");
}

}  // namespace fastgemm
