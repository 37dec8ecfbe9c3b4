// The graph in which a stream is being captured.
#pragma once

#include <span>

#include "kernels/cuda_check.h"

namespace fastgemm {

// Without the edges' data, these refuse a graph in which the program's own kernels overlap.
#if CUDART_VERSION >= 13000
inline constexpr auto get_capture = cudaStreamGetCaptureInfo;
inline constexpr auto get_dependencies = cudaGraphNodeGetDependencies;
inline constexpr auto set_leaves = cudaStreamUpdateCaptureDependencies;
#else
inline constexpr auto get_capture = cudaStreamGetCaptureInfo_v3;
inline constexpr auto get_dependencies = cudaGraphNodeGetDependencies_v2;
inline constexpr auto set_leaves = cudaStreamUpdateCaptureDependencies_v2;
#endif

struct CapturedGraph {
  cudaGraph_t graph = nullptr;
  unsigned long long id = 0;
  std::span<const cudaGraphNode_t> leaves{};  // until the stream's next node
};

inline CapturedGraph graph_of(cudaStream_t stream) {
  CapturedGraph found;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t* leaves = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  check_cuda(get_capture(stream, &status, &found.id, &found.graph, &leaves, &edges, &count),
             "find the graph");
  if (status != cudaStreamCaptureStatusActive)
    check_cuda(cudaErrorStreamCaptureInvalidated, "add to the graph");
  found.leaves = {leaves, count};
  return found;
}

}  // namespace fastgemm
