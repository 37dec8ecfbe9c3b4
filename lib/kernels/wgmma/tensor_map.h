// Describes a batch of matrices to TMA.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/problem.h"
#include "kernels/kernel_spec.h"
#include "tile/shared_layout.h"

namespace fastgemm {

// The driver's CUtensorMap, without its header.
struct alignas(128) TensorMap {
  std::byte opaque[128];
};

struct MappedMatrix {
  const void* data;
  Format format;  // tf32 rounds as it loads
  Footprint footprint;
  std::int64_t ld;
  std::int64_t batch_stride;  // 0 if there is only one matrix
  std::int64_t count;
};

// Boxes are `box_lines` lines of 128 bytes, swizzled as SwizzledLayout says.
TensorMap make_tensor_map(const MappedMatrix& matrix, int box_lines);

}  // namespace fastgemm
