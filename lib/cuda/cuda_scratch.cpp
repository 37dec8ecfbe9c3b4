#include "cuda/cuda_scratch.h"

#include <memory>

#include "cuda/memory_pool.h"
#include "kernels/capture.h"

namespace fastgemm {
namespace {

cudaStream_t as_cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace

// Otherwise a call would spoil a capture in another thread.
class CudaScratch::RelaxedCapture {
 public:
  explicit RelaxedCapture(const CudaScratch& api)
      : exchange_(api.cuThreadExchangeStreamCaptureMode_) {
    exchange_(&mode_);
  }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange_(&mode_); }

 private:
  decltype(cuThreadExchangeStreamCaptureMode)* exchange_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

std::uint64_t CudaScratch::stream_id(Stream stream) {
  unsigned long long id = 0;
  check_cuda(cudaStreamGetId(as_cuda(stream), &id), "use the stream");
  return id;
}

Pool CudaScratch::create_pool() {
  const Pool pool = fastgemm::create_pool(ordinal_, UINT64_MAX);
  if (pool == nullptr) check_cuda(cudaErrorNotSupported, "create a memory pool");
  return pool;
}

void* CudaScratch::allocate_in_order(Pool pool, std::size_t bytes, Stream stream) {
  return allocate_from(static_cast<cudaMemPool_t>(pool), bytes, as_cuda(stream));
}

void CudaScratch::release_in_order(void* memory, Stream stream) noexcept {
  free_in_order(memory, as_cuda(stream));
}

// On a stream that is empty, so that it waits for none of the program's work.
void* CudaScratch::allocate_now(Pool pool, std::size_t bytes) {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owned(stream, cudaStreamDestroy);
  void* const memory = allocate_in_order(pool, bytes, stream);
  cudaStreamSynchronize(stream);
  return memory;
}

Capture CudaScratch::capture_of(Stream stream) {
  const CapturedGraph found = graph_of(as_cuda(stream));
  return {found.id, {found.leaves.begin(), found.leaves.end()}};
}

std::vector<GraphNode> CudaScratch::dependencies_of(GraphNode node) {
  auto* const of = static_cast<cudaGraphNode_t>(node);
  std::size_t count = 0;
  check_cuda(get_dependencies(of, nullptr, nullptr, &count), "read the graph");
  std::vector<cudaGraphNode_t> nodes(count);
  std::vector<cudaGraphEdgeData> edges(count);
  if (count != 0)
    check_cuda(get_dependencies(of, nodes.data(), edges.data(), &count), "read the graph");
  return {nodes.begin(), nodes.end()};
}

void CudaScratch::notify_when_graph_is_gone(Stream stream, void (*notify)(void*), void* argument) {
  cudaGraph_t graph = graph_of(as_cuda(stream)).graph;
  cudaUserObject_t object = nullptr;
  check_cuda(cudaUserObjectCreate(&object, argument, notify, 1, cudaUserObjectNoDestructorSync),
             "tie memory to a graph");
  const cudaError_t result = cudaGraphRetainUserObject(graph, object);
  cudaUserObjectRelease(object);
  check_cuda(result, "tie memory to a graph");
}

void CudaScratch::release_now(void* memory) noexcept {
  const RelaxedCapture relaxed(*this);
  cuMemFree_(reinterpret_cast<CUdeviceptr>(memory));
}

std::size_t CudaScratch::trim(Pool pool) noexcept {
  const RelaxedCapture relaxed(*this);
  auto* const of = static_cast<CUmemoryPool>(pool);
  cuuint64_t bytes = 0;
  cuMemPoolTrimTo_(of, 0);
  cuMemPoolGetAttribute_(of, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
  return bytes;
}

bool CudaScratch::is_alive(const Context& context) const {
  unsigned long long id = 0;
  return cuCtxGetId_(static_cast<CUcontext>(context.handle), &id) == CUDA_SUCCESS &&
         id == context.id;
}

bool CudaScratch::has_finished(const Context& context, Event event) noexcept {
  if (!is_alive(context)) return true;
  const RelaxedCapture relaxed(*this);
  if (cuEventQuery_(static_cast<CUevent>(event)) == CUDA_ERROR_NOT_READY) return false;
  cuEventSynchronize_(static_cast<CUevent>(event));  // pools learn from a wait, not from a query
  return true;
}

void CudaScratch::destroy_event(const Context& context, Event event) noexcept {
  if (is_alive(context)) cuEventDestroy_(static_cast<CUevent>(event));
}

}  // namespace fastgemm
