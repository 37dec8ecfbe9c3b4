// Device memory that is allocated and freed in a stream's order.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace fastgemm {

// A pool of our own, so that the program's default pool keeps its settings. It keeps `kept_bytes`
// between calls. Null if the GPU has no pools, as a fractional vGPU has not.
cudaMemPool_t create_pool(int ordinal, std::uint64_t kept_bytes);

// Null if the GPU is full.
void* allocate_from(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream);

// On cudaStreamPerThread, the calling thread will wait for that stream when it exits.
void free_in_order(void* memory, cudaStream_t stream) noexcept;

}  // namespace fastgemm
