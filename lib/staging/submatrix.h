// One step's part of a matrix, both in the caller's memory ("user") and on the GPU, and the chunks
// in which it travels. A chunk is contiguous on the GPU, so it moves in one copy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/problem.h"
#include "cuda/device.h"

namespace fastgemm {

// A box of matrices (batch), lines (m) and elements of a line (n).
struct Chunk {
  Extent first;
  Extent size;
};

struct Submatrix {
  Extent size;
  int element_bytes = 0;
  std::byte* user = nullptr;
  std::int64_t user_ld = 0;
  std::int64_t user_stride = 0;
  std::byte* gpu = nullptr;
  std::int64_t gpu_ld = 0;
  Triangle triangle = Triangle::none;  // the rest of user is neither read nor written

  // The largest box of at most `bytes` that is contiguous on the GPU.
  Extent chunk_size(std::size_t bytes) const;

  std::byte* on_gpu(const Chunk& chunk) const;
  std::size_t bytes_of(const Chunk& chunk) const;

  // `buffer` is laid out as the chunk is on the GPU.
  void pack(const Chunk& chunk, std::byte* buffer) const;
  void unpack(const Chunk& chunk, const std::byte* buffer) const;

  // Of the first Inf and of the first NaN in a chunk, where `buffer` holds floats or doubles.
  std::array<std::optional<Extent>, 2> find_non_finite(const Chunk& chunk, const std::byte* buffer,
                                                       Element part) const;

  // Whether DMA can move it without a buffer and lose no speed.
  bool suits_direct_copy(Device& device) const;

  // Queue copies of the whole matrix, with no buffer between.
  void upload_directly(Device& device, Stream stream) const;
  void download_directly(Device& device, Stream stream) const;
};

}  // namespace fastgemm
