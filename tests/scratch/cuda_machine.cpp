// A real GPU as the random programs' machine.
#include <cublas_v2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <utility>

#include "scratch/machine.h"
#include "tools/bench/resources.h"

namespace fastgemm::testing::machine {
namespace {

#define MUST(call) check_cuda(call, #call)

cudaStream_t as_cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  MUST(cudaMemGetInfo(&free, &total));
  return free;
}

struct Memory {
  Memory() {
    std::minstd_rand random(1);  // NOLINT(cert-msc51-cpp)
    std::vector<float> values(kInputElements);
    std::vector<std::uint16_t> upper_halves(kInputElements);
    for (std::size_t i = 0; i < kInputElements; ++i) {
      values[i] = static_cast<float>(random() % 5) - 2;
      upper_halves[i] = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(values[i]) >> 16);
    }
    MUST(cudaMemcpy(floats.get(), values.data(), 4 * kInputElements, cudaMemcpyDefault));
    MUST(cudaMemcpy(bfloats.get(), upper_halves.data(), 2 * kInputElements, cudaMemcpyDefault));
  }

  bench::DeviceArray<float> floats{kInputElements};
  bench::DeviceArray<std::uint16_t> bfloats{kInputElements};
  bench::DeviceArray<std::byte> workspaces{kWorkspaceBytes};
  bench::DeviceArray<float> results{2 * kResultElements};
  void* ballast = nullptr;
  std::size_t ballast_bytes = 0;
  std::size_t free_at_rest = 0;
  std::size_t peak = 0;
};

Memory& memory() {
  static auto* const all = new Memory;
  return *all;
}

}  // namespace

bool exists() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

unsigned count_seeds() { return 20; }

const void* inputs(bool is_bfloat16) {
  return is_bfloat16 ? static_cast<void*>(memory().bfloats.get()) : memory().floats.get();
}

std::byte* workspaces() { return memory().workspaces.get(); }

float* cleared_results(int run) {
  float* const results = memory().results.get() + static_cast<std::size_t>(run) * kResultElements;
  MUST(cudaMemset(results, 0, kResultElements * sizeof(float)));
  wait_for_all();
  return results;
}

bool results_agree() {
  float* const first = memory().results.get();
  float* const second = first + kResultElements;
  constexpr int kCount = kResultElements;
  const float minus_one = -1;
  float size = 0;
  float distance = -1;
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSasum(handle, kCount, first, 1, &size);
  cublasSaxpy(handle, kCount, &minus_one, first, 1, second, 1);
  cublasSasum(handle, kCount, second, 1, &distance);
  cublasDestroy(handle);
  return size > 0 && distance == 0;
}

Stream create_stream() {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void wait_for(Stream stream) { MUST(cudaStreamSynchronize(as_cuda(stream))); }
void wait_for_all() { MUST(cudaDeviceSynchronize()); }

void make_follow(Stream later, Stream earlier) {
  cudaEvent_t event = nullptr;
  MUST(cudaEventCreate(&event));
  MUST(cudaEventRecord(event, as_cuda(earlier)));
  MUST(cudaStreamWaitEvent(as_cuda(later), event));
  MUST(cudaEventDestroy(event));
}

void was_passed_on(float* /*c*/, Stream /*stream*/) {}

void begin_capture(Stream stream) {
  MUST(cudaStreamBeginCapture(as_cuda(stream), cudaStreamCaptureModeGlobal));
}

// CUDA 13 gave these names to the forms with edge data.
#if CUDART_VERSION < 13000
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#endif

Nodes leaves_of(Stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t* leaves = nullptr;
  std::size_t count = 0;
  MUST(cudaStreamGetCaptureInfo(as_cuda(stream), &status, nullptr, nullptr, &leaves, nullptr,
                                &count));
  return {leaves, leaves + count};
}

void set_leaves(Stream stream, const Nodes& leaves) {
  std::vector<cudaGraphNode_t> nodes;
  for (void* const leaf : leaves) nodes.push_back(static_cast<cudaGraphNode_t>(leaf));
  MUST(cudaStreamUpdateCaptureDependencies(as_cuda(stream), nodes.data(), nullptr, nodes.size(),
                                           cudaStreamSetCaptureDependencies));
}

Graph end_capture(Stream stream, bool as_clone) {
  cudaGraph_t graph = nullptr;
  MUST(cudaStreamEndCapture(as_cuda(stream), &graph));
  std::array<std::array<cudaGraphNode_t, 1 << 14>, 2> ends{};
  std::size_t edges = ends[0].size();
  MUST(cudaGraphGetEdges(graph, ends[0].data(), ends[1].data(), nullptr, &edges));
  if (as_clone) {
    cudaGraph_t original = graph;
    MUST(cudaGraphClone(&graph, original));
    MUST(cudaGraphDestroy(original));
  }
  cudaGraphExec_t runnable = nullptr;
  MUST(cudaGraphInstantiate(&runnable, graph));
  MUST(cudaGraphDestroy(graph));
  return runnable;
}

void launch(Graph graph, Stream stream) {
  MUST(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), as_cuda(stream)));
}
void destroy(Graph graph) { MUST(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph))); }

void leave_free(std::size_t bytes) {
  leave_all_free();
  memory().ballast_bytes = (free_bytes() - bytes) >> 21 << 21;
  MUST(cudaMalloc(&memory().ballast, memory().ballast_bytes));
}

void leave_all_free() {
  MUST(cudaFree(std::exchange(memory().ballast, nullptr)));
  memory().ballast_bytes = 0;
}

void start_counting_memory() { memory().free_at_rest = free_bytes(); }

std::size_t hidden_bytes() {
  const std::size_t seen = free_bytes() + memory().ballast_bytes;
  return memory().free_at_rest - std::min(seen, memory().free_at_rest);
}

std::size_t peak_hidden_bytes() { return memory().peak = std::max(memory().peak, hidden_bytes()); }

}  // namespace fastgemm::testing::machine
