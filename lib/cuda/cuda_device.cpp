#include "cuda/cuda_device.h"

#include "kernels/cuda_check.h"
#include "kernels/kernels.h"
#include "kernels/run_plan.h"
#include "plan/planner.h"

namespace fastgemm {
namespace {

cudaStream_t as_cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace

CudaDevice::CudaDevice(int ordinal)
    : ordinal_(ordinal),
      get_context_(driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")),
      set_context_(driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")),
      get_context_device_(driver_function<decltype(cuCtxGetDevice)>("cuCtxGetDevice")),
      get_context_id_(driver_function<decltype(cuCtxGetId)>("cuCtxGetId")) {
  const DeviceScope scope(*this);
  describe_card();
  create_pool();
}

void CudaDevice::describe_card() {
  cudaDeviceProp card{};
  check_cuda(cudaGetDeviceProperties(&card, ordinal_), "query the card");
  const auto gigahertz = [&](cudaDeviceAttr attribute) {
    int kilohertz = 0;
    check_cuda(cudaDeviceGetAttribute(&kilohertz, attribute, ordinal_), "query the card's clocks");
    return kilohertz > 0 ? kilohertz * 1e-6 : 1.0;  // some integrated cards report none
  };
  info_.name = card.name;
  info_.sm = 10 * card.major + card.minor;
  info_.multiprocessors = card.multiProcessorCount;
  info_.shared_bytes = static_cast<int>(card.sharedMemPerBlockOptin);
  info_.clock_ghz = gigahertz(cudaDevAttrClockRate);
  info_.memory_gb_per_s = 2 * gigahertz(cudaDevAttrMemoryClockRate) * card.memoryBusWidth / 8;

  cudaFuncAttributes kernel{};
  const std::string action =
      "load kernels for " + info_.name + " (sm_" + std::to_string(info_.sm) + ")";
  check_cuda(cudaFuncGetAttributes(&kernel, sample_kernel()), action.c_str());
  info_.sm90_features = kernel.ptxVersion >= 90;
}

void CudaDevice::create_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal_;
  check_cuda(cudaMemPoolCreate(&pool_, &properties), "create a memory pool");
  // Keep this much between calls; mapping it again would cost more than most products.
  std::uint64_t kept = kDefaultWorkspaceLimit;
  check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept),
             "configure the memory pool");
  // Otherwise the pool may make one stream wait for another, to reuse its memory.
  int allowed = 0;
  check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolReuseAllowInternalDependencies, &allowed),
             "configure the memory pool");
}

ThreadState CudaDevice::enter() {
  // The program's own context is used if it is on this card, and alive.
  CUcontext context = nullptr;
  CUdevice current = -1;
  unsigned long long id = 0;  // NOLINT(google-runtime-int): the driver's type
  const bool usable = get_context_(&context) == CUDA_SUCCESS && context != nullptr &&
                      get_context_device_(&current) == CUDA_SUCCESS && current == ordinal_ &&
                      get_context_id_(context, &id) == CUDA_SUCCESS;
  if (!usable) check_cuda(cudaSetDevice(ordinal_), "select the card");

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

void* CudaDevice::allocate(std::size_t bytes, Stream stream) {
  void* memory = nullptr;
  const cudaError_t result = cudaMallocFromPoolAsync(&memory, bytes, pool_, as_cuda(stream));
  if (result == cudaErrorMemoryAllocation) return nullptr;
  check_cuda(result, "allocate device memory");
  return memory;
}

void CudaDevice::release(void* memory, Stream stream) noexcept {
  cudaFreeAsync(memory, as_cuda(stream));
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

Queue CudaDevice::queue_for(Stream stream) const {
  unsigned long long id = 0;  // NOLINT(google-runtime-int): the driver's type
  get_context_id_(nullptr, &id);
  return {stream, &info_, id + 1};
}

void CudaDevice::run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) {
  run_plan(problem, plan, workspace, queue_for(stream));
}

void CudaDevice::scale(const Problem& problem, Stream stream) {
  scale_on_device(problem, queue_for(stream));
}

void CudaDevice::synchronize(Stream stream) {
  check_cuda(cudaStreamSynchronize(as_cuda(stream)), "finish the work on the stream");
}

}  // namespace fastgemm
