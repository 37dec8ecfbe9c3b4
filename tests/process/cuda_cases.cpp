// Cases of a program that uses CUDA itself.
#include <cuda_runtime_api.h>
#include <fastgemm/fastgemm.h>
#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <thread>
#include <vector>

#include "core/stopwatch.h"
#include "process/cases.h"

#define FASTGEMM(function) \
  (reinterpret_cast<decltype(&fastgemm_##function)>(preloaded("fastgemm_" #function)))
#define CUDA(call) EXPECT((call) == cudaSuccess)

namespace {

using Floats = std::vector<float>;

fastgemm_options on(cudaStream_t stream, fastgemm_device device = FASTGEMM_DEVICE_DEFAULT) {
  fastgemm_options options{};
  options.size = sizeof options;
  options.stream = stream;
  options.device = device;
  return options;
}

// C = A A, or for a longer k, A' A.
void square(int n, const float* a, float* c, const fastgemm_options& options, int k = 0) {
  const fastgemm_status status = FASTGEMM(sgemm)(101, k != 0 ? 112 : 111, 111, n, n, k != 0 ? k : n,
                                                 1, a, n, a, n, 0, c, n, &options);
  if (status != FASTGEMM_SUCCESS) fail(FASTGEMM(last_error)(), __LINE__);
}

bool ran_on_gpu() { return strcmp(FASTGEMM(last_kernel)(), "host") != 0; }

std::size_t bytes_of(int n) { return sizeof(float) * n * n; }

float* ones_on_gpu(int n) {
  void* memory = nullptr;
  CUDA(cudaMalloc(&memory, bytes_of(n)));
  CUDA(cudaMemcpy(memory, Floats(bytes_of(n) / 4, 1).data(), bytes_of(n), cudaMemcpyDefault));
  CUDA(cudaDeviceSynchronize());
  return static_cast<float*>(memory);
}

// Checks that C is the square of ones, and clears it.
void expect_squared_ones(int n, float* c) {
  Floats values(bytes_of(n) / 4);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaMemcpy(values.data(), c, bytes_of(n), cudaMemcpyDefault));
  EXPECT(values == Floats(values.size(), static_cast<float>(n)));
  CUDA(cudaMemset(c, 0, bytes_of(n)));
  CUDA(cudaDeviceSynchronize());
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  CUDA(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

template <class Body>
cudaGraph_t capture(cudaStream_t stream, Body body) {
  cudaGraph_t graph = nullptr;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body();
  CUDA(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void launch(cudaGraph_t graph) {
  cudaGraphExec_t runnable = nullptr;
  CUDA(cudaGraphInstantiate(&runnable, graph));
  CUDA(cudaGraphLaunch(runnable, nullptr));
}

void new_thread_waits(char** /*arguments*/) {
  const float* const ones = ones_on_gpu(8);
  void* a = nullptr;
  CUDA(cudaMallocHost(&a, bytes_of(8)));
  memset(a, 0, bytes_of(8));
  CUDA(cudaLaunchHostFunc(
      nullptr, [](void*) { usleep(300000); }, nullptr));
  CUDA(cudaMemcpyAsync(a, ones, bytes_of(8), cudaMemcpyDefault, nullptr));
  Floats c(64);
  std::thread([&] { square(8, static_cast<float*>(a), c.data(), on(nullptr)); }).join();
  EXPECT(c == Floats(64, 8));
}

void call_beside_capture(char** /*arguments*/) {
  float* const memory = ones_on_gpu(8);
  const Floats a(64, 1);
  for (const unsigned flags : {cudaStreamNonBlocking, cudaStreamDefault}) {
    for (const bool has_context : {true, false}) {
      cudaStream_t stream = new_stream(flags);
      Floats c(64);
      capture(stream, [&] {
        CUDA(cudaMemsetAsync(memory, 0, 4, stream));
        std::thread([&] {
          if (has_context) CUDA(cudaSetDevice(0));
          square(8, a.data(), c.data(), on(nullptr));
        }).join();
      });
      EXPECT(c == Floats(64, 8));
    }
  }
}

void operands_of_a_graph(char** /*arguments*/) {
  constexpr int kSide = 512;
  float* const ones = ones_on_gpu(kSide);
  cudaStream_t stream = new_stream();
  launch(capture(stream, [&] {
    void* a = nullptr;
    void* c = nullptr;
    CUDA(cudaMallocAsync(&a, bytes_of(kSide), stream));
    CUDA(cudaMallocAsync(&c, bytes_of(kSide), stream));
    CUDA(cudaMemcpyAsync(a, ones, bytes_of(kSide), cudaMemcpyDeviceToDevice, stream));
    square(kSide, static_cast<float*>(a), static_cast<float*>(c), on(stream));
    CUDA(cudaMemcpyAsync(ones, c, bytes_of(kSide), cudaMemcpyDeviceToDevice, stream));
    CUDA(cudaFreeAsync(a, stream));
    CUDA(cudaFreeAsync(c, stream));
  }));
  expect_squared_ones(kSide, ones);
}

void threads_exit_with_work_queued(char** /*arguments*/) {
  constexpr int kSide = 4096;
  const float* const a = ones_on_gpu(kSide);
  float* const c = ones_on_gpu(kSide);
  for (int round = 0; round < 40; ++round) {
    std::thread([&] {
      if (round % 2 == 0) CUDA(cudaSetDevice(0));
      for (int call = 0; call <= round % 3; ++call) square(kSide, a, c, on(cudaStreamPerThread));
    }).join();
  }
  expect_squared_ones(kSide, c);
}

void first_call_from_callback(char** /*arguments*/) {
  const auto multiply = [](void* on_gpu) {
    const Floats a(64, 1);
    Floats c(64);
    square(8, a.data(), c.data(), on(nullptr, FASTGEMM_DEVICE_GPU));
    EXPECT(c == Floats(64, 8));
    *static_cast<bool*>(on_gpu) = ran_on_gpu();
  };
  bool on_gpu = false;
  CUDA(cudaLaunchHostFunc(new_stream(), multiply, &on_gpu));
  CUDA(cudaDeviceSynchronize());
  multiply(&on_gpu);
  EXPECT(on_gpu);
}

void graph_with_own_workspace(char** /*arguments*/) {
  constexpr int kSide = 2048;
  const float* const a = ones_on_gpu(kSide);
  float* const c = ones_on_gpu(kSide);
  cudaStream_t stream = new_stream();
  fastgemm_options options = on(stream);
  square(kSide, a, c, options);
  const char* const fastest = FASTGEMM(last_kernel)();
  std::size_t bytes = 0;
  EXPECT(FASTGEMM(workspace_size)(0, 0, 101, 111, 111, kSide, kSide, kSide, nullptr, kSide, 0,
                                  nullptr, kSide, 0, nullptr, kSide, 0, 1, &options, &bytes) == 0);
  CUDA(cudaMalloc(&options.workspace, bytes + 4));
  options.workspace = static_cast<char*>(options.workspace) + 4;
  options.workspace_size = bytes;
  cudaGraph_t graph = capture(stream, [&] { square(kSide, a, c, options); });
  EXPECT(strcmp(FASTGEMM(last_kernel)(), fastest) == 0);
  expect_squared_ones(kSide, c);

  cudaGraph_t clone = nullptr;
  cudaGraph_t parent = nullptr;
  cudaGraphNode_t node = nullptr;
  CUDA(cudaGraphClone(&clone, graph));
  CUDA(cudaGraphCreate(&parent, 0));
  CUDA(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
  for (cudaGraph_t each : {graph, graph, clone, parent}) {
    launch(each);
    expect_squared_ones(kSide, c);
  }
}

void device_and_host_calls(char** /*arguments*/) {
  constexpr int kSide = 4096;
  for (int round = 0; round < 2; ++round) {
    float* const c = ones_on_gpu(kSide);
    square(kSide, ones_on_gpu(kSide), c, on(nullptr));
    expect_squared_ones(kSide, c);
    const Floats a(bytes_of(kSide) / 4, 1);
    Floats result(a.size());
    square(kSide, a.data(), result.data(), on(nullptr, FASTGEMM_DEVICE_GPU));
    EXPECT(ran_on_gpu() && result == Floats(a.size(), kSide));
    CUDA(cudaDeviceReset());
  }
}

template <class Body>
double median_seconds(int calls, Body body) {
  std::vector<double> times(calls);
  for (double& time : times) {
    const fastgemm::Stopwatch stopwatch;
    body();
    time = stopwatch.seconds();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void device_calls_after_large_host_call(char** /*arguments*/) {
  const float* const a = ones_on_gpu(2048);
  float* const c = ones_on_gpu(2048);
  const auto call_and_wait = [&] {
    square(2048, a, c, on(nullptr));
    CUDA(cudaDeviceSynchronize());
  };
  const double before = median_seconds(301, call_and_wait);
  const Floats large(bytes_of(12288) / 4, 1);
  Floats result(large.size());
  square(12288, large.data(), result.data(), on(nullptr, FASTGEMM_DEVICE_GPU));
  const double after = median_seconds(301, call_and_wait);
  printf("%.0f us before, %.0f us after\n", before * 1e6, after * 1e6);
  fflush(stdout);
  EXPECT(after < 1.25 * before);
}

// Prints the time, for a caller that sets the cap on the GPU's memory.
void long_k(char** /*arguments*/) {
  constexpr int kDepth = 500000;
  const Floats a(std::size_t{512} * kDepth, 1);
  Floats c(512 * 512);
  printf("%f\n", median_seconds(3, [&] {
           square(512, a.data(), c.data(), on(nullptr, FASTGEMM_DEVICE_GPU), kDepth);
         }));
  EXPECT(ran_on_gpu() && c == Floats(c.size(), kDepth));
}

// The library remembers for a moment where host memory was, and the driver reuses its addresses.
void host_addresses_become_the_gpus(char** /*arguments*/) {
  constexpr std::size_t kBytes = std::size_t{256} << 20;
  ones_on_gpu(8);
  for (int round = 0; round < 20; ++round) {
    void* host = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    float* const middle = static_cast<float*>(host) + kBytes / 8;
    square(8, middle, middle + 64, on(nullptr));
    EXPECT(!ran_on_gpu());
    munmap(host, kBytes);
    void* gpu = nullptr;
    CUDA(cudaMalloc(&gpu, kBytes - (kBytes >> 2)));
    const bool is_reused = middle >= gpu && middle < static_cast<float*>(gpu) + kBytes / 6;
    float* const matrices = is_reused ? middle : static_cast<float*>(gpu);
    square(8, matrices, matrices + 64, on(nullptr));
    EXPECT(ran_on_gpu());
  }
}

}  // namespace

int main(int argc, char** argv) {
#define CASE(name) \
  { #name, name }
  const Case cases[] = {CASE(new_thread_waits),
                        CASE(call_beside_capture),
                        CASE(operands_of_a_graph),
                        CASE(threads_exit_with_work_queued),
                        CASE(first_call_from_callback),
                        CASE(graph_with_own_workspace),
                        CASE(device_and_host_calls),
                        CASE(device_calls_after_large_host_call),
                        CASE(long_k),
                        CASE(host_addresses_become_the_gpus)};
  return run_case(cases, std::size(cases), argc, argv);
}
