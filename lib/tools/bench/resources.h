// Owners for the CUDA resources that the benchmark and the GPU tests use.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/cuda_check.h"

namespace fastgemm::bench {

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::int64_t count) {
    const cudaError_t code = cudaMalloc(&data_, static_cast<std::size_t>(count) * sizeof(T));
    if (code != cudaSuccess) cudaGetLastError();  // or the next launch would seem to have failed
    check_cuda(code, "allocate on the GPU");
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* get() const { return static_cast<T*>(data_); }

 private:
  void* data_ = nullptr;
};

class Event {
 public:
  Event() { check_cuda(cudaEventCreate(&event_), "create an event"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  void record() const { check_cuda(cudaEventRecord(event_), "record an event"); }

  double microseconds_since(const Event& start) const {
    float milliseconds = 0;
    check_cuda(cudaEventSynchronize(event_), "wait for an event");
    check_cuda(cudaEventElapsedTime(&milliseconds, start.event_, event_), "read the time");
    return 1e3 * milliseconds;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

}  // namespace fastgemm::bench
