#include "cuda/cuda_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "core/scopes.h"
#include "cuda/memory_pool.h"
#include "cuda/query_gpu.h"
#include "kernels/cuda_check.h"
#include "kernels/kernels.h"
#include "schemes/run_plan.h"

namespace fastgemm {
namespace {

cudaStream_t as_cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }
cudaEvent_t as_cuda_event(Event event) { return static_cast<cudaEvent_t>(event); }

// Of blocks that each take a whole multiprocessor.
int largest_cluster(const DeviceInfo& gpu) {
  constexpr int kPortableSize = 8;
  cudaLaunchConfig_t config{};
  config.gridDim = kPortableSize;
  config.blockDim = 32;
  config.dynamicSmemBytes = static_cast<std::size_t>(gpu.shared_bytes);
  int size = 1;
  cudaFuncSetAttribute(sample_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                       gpu.shared_bytes);
  cudaOccupancyMaxPotentialClusterSize(&size, sample_kernel(), &config);
  return std::clamp(size, 1, kPortableSize);
}

}  // namespace

CudaDevice::CudaDevice(int ordinal)
    : ordinal_(ordinal),
      get_context_(driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")),
      set_context_(driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")),
      get_context_device_(driver_function<decltype(cuCtxGetDevice)>("cuCtxGetDevice")),
      get_context_id_(driver_function<decltype(cuCtxGetId)>("cuCtxGetId")),
      get_pointer_attributes_(
          driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes")) {
  const DeviceScope scope(*this);
  describe_gpu();
  pool_ = create_pool(ordinal, 0);
  // The variable is for trying the measurement on a GPU whose rates are known.
  if (is_known_gpu(info()) && secure_getenv("FASTGEMM_UNKNOWN_CARD") == nullptr) return;
  profile_ = profile_of(info(), rounded_rates(measure_rates(), info()));
  profile_.is_fitted = false;
}

void CudaDevice::describe_gpu() {
  DeviceInfo gpu = query_gpu(ordinal_);
  cudaFuncAttributes kernel{};
  const cudaError_t result = cudaFuncGetAttributes(&kernel, sample_kernel());
  if (result == cudaErrorMemoryAllocation) check_cuda(result, "load kernels");
  if (result != cudaSuccess) {
    throw NoKernelsError(FASTGEMM_DEVICE_ERROR,
                         fmt::format("could not load kernels for {} (sm_{}): {}", gpu.name, gpu.sm,
                                     cudaGetErrorString(result)));
  }
  gpu.sm90_features = kernel.ptxVersion >= 90;
  gpu.largest_cluster = gpu.sm90_features ? largest_cluster(gpu) : 1;
  profile_ = profile_of(gpu);
}

// On a stream of its own, so it neither waits for the program's work nor joins a capture.
Rates CudaDevice::measure_rates() {
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream(as_cuda(create_stream()),
                                                                          cudaStreamDestroy);
  Rates rates{};
  check_cuda(cudaMemcpyFromSymbolAsync(&rates, launch_rate_probe(queue_for(stream.get())),
                                       sizeof rates, 0, cudaMemcpyDefault, stream.get()),
             "measure the GPU");
  synchronize(stream.get());
  return rates;
}

ThreadState CudaDevice::enter() {
  // The program's own context is used if it is on this GPU, and alive.
  CUcontext context = nullptr;
  CUdevice current = -1;
  unsigned long long id = 0;
  const bool usable = get_context_(&context) == CUDA_SUCCESS && context != nullptr &&
                      get_context_device_(&current) == CUDA_SUCCESS && current == ordinal_ &&
                      get_context_id_(context, &id) == CUDA_SUCCESS;
  if (!usable) {
    const SignalBlock signals;  // a new context starts a thread
    check_cuda(cudaSetDevice(ordinal_), "select the GPU");
  }

  // Otherwise allocating or waiting here would spoil a capture on any other stream.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  return {context, !usable, mode};
}

void CudaDevice::leave(const ThreadState& before) noexcept {
  auto mode = static_cast<cudaStreamCaptureMode>(before.capture_mode);
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (before.switched) set_context_(static_cast<CUcontext>(before.context));
}

Context CudaDevice::context() {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  if (get_context_(&context) != CUDA_SUCCESS || get_context_id_(context, &id) != CUDA_SUCCESS) {
    throw Error(FASTGEMM_DEVICE_ERROR, "could not find the GPU's context");
  }
  return {context, id};
}

void CudaDevice::adopt(const Context& context) {
  if (set_context_(static_cast<CUcontext>(context.handle)) != CUDA_SUCCESS) {
    throw Error(FASTGEMM_DEVICE_ERROR, "could not share the GPU's context between threads");
  }
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
}

unsigned long long CudaDevice::buffer_id(void* memory) const {
  unsigned long long id = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  void* value = &id;
  get_pointer_attributes_(1, &attribute, &value, reinterpret_cast<CUdeviceptr>(memory));
  return id;
}

void* CudaDevice::allocate(std::size_t bytes, Stream stream) {
  if (pool_ != nullptr) return allocate_from(pool_, bytes, as_cuda(stream));
  void* memory = nullptr;
  const cudaError_t result = cudaMalloc(&memory, bytes);
  if (result == cudaErrorMemoryAllocation) return nullptr;
  check_cuda(result, "allocate device memory");
  allocation_id_ = buffer_id(memory);
  return memory;
}

void CudaDevice::release(void* memory, Stream stream) noexcept {
  if (pool_ != nullptr) {
    cudaFreeAsync(memory, as_cuda(stream));
    cudaStreamSynchronize(as_cuda(stream));
    cudaMemPoolTrimTo(pool_, 0);
  } else if (buffer_id(memory) ==
             allocation_id_) {  // or it died with its context, and is another's now
    cudaFree(memory);
  }
}

void CudaDevice::release_idle(void* memory) noexcept {
  scratch_api()->release_now(memory);
  scratch_api()->trim(pool_);
}

std::size_t CudaDevice::free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "ask how much memory the GPU has free");
  return free;
}

// A stream that cannot be asked, as the default one beside a capture, counts as captured.
bool CudaDevice::is_capturing(Stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(as_cuda(stream), &status) != cudaSuccess ||
         status != cudaStreamCaptureStatusNone;
}

void* CudaDevice::allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "allocate pinned memory");
  return memory;
}

Stream CudaDevice::create_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

Event CudaDevice::create_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return event;
}

void CudaDevice::pin(void* memory, std::size_t bytes) {
  check_cuda(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), "pin shared memory");
}

bool CudaDevice::is_pinned(const void* memory, std::size_t bytes) {
  unsigned type = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* values[] = {&type, &start, &size};
  const auto address = reinterpret_cast<CUdeviceptr>(memory);
  return get_pointer_attributes_(3, attributes, values, address) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST && address >= start && address + bytes <= start + size;
}

void CudaDevice::copy(const Copy& copy, Stream stream) {
  const auto copy_linear = [&](std::size_t line, std::size_t bytes) {
    check_cuda(cudaMemcpyAsync(static_cast<std::byte*>(copy.to) + line * copy.to_pitch,
                               static_cast<const std::byte*>(copy.from) + line * copy.from_pitch,
                               bytes, cudaMemcpyDefault, as_cuda(stream)),
               "copy a matrix");
  };
  constexpr std::size_t kLargestPitch = 0x7fffffff;
  if (copy.to_pitch == copy.line_bytes && copy.from_pitch == copy.line_bytes) {
    copy_linear(0, copy.lines * copy.line_bytes);
  } else if (copy.to_pitch > kLargestPitch || copy.from_pitch > kLargestPitch) {
    for (std::size_t line = 0; line < copy.lines; ++line) copy_linear(line, copy.line_bytes);
  } else {
    check_cuda(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch,
                                 copy.line_bytes, copy.lines, cudaMemcpyDefault, as_cuda(stream)),
               "copy a matrix");
  }
}

Queue CudaDevice::queue_for(Stream stream) {
  unsigned long long id = 0;
  get_context_id_(nullptr, &id);
  return {stream, &info(), id + 1, is_capturing(stream)};
}

void CudaDevice::run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) {
  run_plan(problem, plan, workspace, queue_for(stream));
}

void CudaDevice::load(const Problem& problem, const Plan& plan, void* workspace) {
  run_plan(problem, plan, workspace, {nullptr, &info(), context().id + 1, false, true});
}

void CudaDevice::store(const Problem& problem, const Output& sums, Stream stream) {
  store_on_device(problem, sums, queue_for(stream));
}

void CudaDevice::synchronize(Stream stream) {
  check_cuda(cudaStreamSynchronize(as_cuda(stream)), "finish the work on the stream");
}

int CudaDevice::judge(const Problem& problem, const Output& theirs, GpuVerdict* verdicts,
                      Stream stream) {
  return judge_on_device(problem, theirs, verdicts, queue_for(stream));
}

double CudaDevice::seconds_for(Stream stream, FunctionRef<void> queue_work) {
  const auto record_new = [&] {
    cudaEvent_t made = nullptr;
    check_cuda(cudaEventCreate(&made), "create an event");
    std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event(made, cudaEventDestroy);
    record(made, stream);
    return event;
  };
  const auto start = record_new();
  queue_work();
  const auto end = record_new();
  wait_on_host(end.get());
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "time a call");
  return milliseconds / 1e3;
}

void CudaDevice::record(Event event, Stream stream) {
  check_cuda(cudaEventRecord(as_cuda_event(event), as_cuda(stream)), "record an event");
}

void CudaDevice::wait(Stream stream, Event event) {
  check_cuda(cudaStreamWaitEvent(as_cuda(stream), as_cuda_event(event)), "order two streams");
}

void CudaDevice::wait_on_host(Event event) {
  check_cuda(cudaEventSynchronize(as_cuda_event(event)), "finish a copy or a kernel");
}

bool CudaDevice::is_reached(Event event) {
  const cudaError_t result = cudaEventQuery(as_cuda_event(event));
  if (result != cudaErrorNotReady) check_cuda(result, "finish a copy or a kernel");
  return result == cudaSuccess;
}

}  // namespace fastgemm
