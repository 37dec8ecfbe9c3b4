// What the benchmark needs of a GPU. This header needs no CUDA. Failures throw an Error.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernels/device_info.h"
#include "tools/bench/cublas_peer.h"
#include "tools/bench/workload.h"

namespace fastgemm::bench {

// Makes it the current GPU and starts the library on it, or returns nothing if it cannot be used.
std::optional<DeviceInfo> open_gpu(int ordinal);

// Each timed call takes the next copy of the matrices, and the copies add up to more than the L2
// cache. `cublas` may be null.
std::unique_ptr<Workload> device_workload(const Shape& shape, Element type,
                                          const CublasPeer* cublas);

std::shared_ptr<void> copy_to_gpu(std::span<const std::byte> bytes);
void transfer(void* to, const void* from, std::size_t bytes);
double microseconds_on_gpu(const std::function<void()>& queue_work);

// For host matrices: copies A and B to the GPU, multiplies there, and copies C back.
Multiply with_copies(const Multiply& on_gpu, const Shape& shape, Element type);

}  // namespace fastgemm::bench
