#include "emulated/tma.h"

#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "emulated/garbage.h"
#include "emulated/shared_memory.h"
#include "kernels/ptx/convert.cuh"

namespace fastgemm::emulation {
namespace {

using Vector = std::array<std::byte, 16>;
constexpr int kVectorBytes = sizeof(Vector);

struct Tensor {
  std::byte* data;
  std::int64_t sizes[3];
  std::int64_t strides[2];  // in bytes
  int box[3];
  int element_bytes;
  std::uint32_t swizzle_bytes;
  bool rounds_to_tf32;

  int row_bytes() const { return box[0] * element_bytes; }
  int box_bytes() const { return row_bytes() * box[1] * box[2]; }
};
static_assert(sizeof(Tensor) <= sizeof(CUtensorMap));

Tensor tensor_of(const void* map) {
  Tensor tensor{};
  std::memcpy(&tensor, map, sizeof tensor);
  require(tensor.data != nullptr, "a tensor map was never made");
  return tensor;
}

// Calls `body(shared address, global pointer, bytes inside the tensor)` for each vector of a box.
template <class Body>
void for_each_vector(const Tensor& tensor, Corner corner, std::uint32_t address, Body body) {
  require(address % 128 == 0, "a box in shared memory is not aligned to 128 bytes");
  const std::int64_t first_byte = std::int64_t{corner[0]} * tensor.element_bytes;
  require(first_byte % kVectorBytes == 0, "a box in global memory is not aligned to 16 bytes");
  for (int row = 0; row < tensor.box[1] * tensor.box[2]; ++row) {
    const std::int64_t y = std::int64_t{corner[1]} + row % tensor.box[1];
    const std::int64_t z = std::int64_t{corner[2]} + row / tensor.box[1];
    const bool has_row = y >= 0 && y < tensor.sizes[1] && z >= 0 && z < tensor.sizes[2];
    for (std::int64_t x = first_byte; x < first_byte + tensor.row_bytes(); x += kVectorBytes) {
      const std::int64_t left = has_row && x >= 0 ? tensor.sizes[0] * tensor.element_bytes - x : 0;
      body(swizzled(address, tensor.swizzle_bytes),
           left > 0 ? tensor.data + z * tensor.strides[1] + y * tensor.strides[0] + x : nullptr,
           static_cast<std::size_t>(std::clamp<std::int64_t>(left, 0, kVectorBytes)));
      address += kVectorBytes;
    }
  }
}

Vector load_vector(const Tensor& tensor, const std::byte* from, std::size_t bytes) {
  std::array<std::uint32_t, 4> words{};
  if (bytes != 0) std::memcpy(words.data(), from, bytes);
  if (tensor.rounds_to_tf32) std::ranges::transform(words, words.begin(), ptx::round_to_tf32);
  return std::bit_cast<Vector>(words);
}

}  // namespace

void load_box(void* to, const void* map, Corner corner, Mbarrier& arrived, int rank) {
  const Tensor tensor = tensor_of(map);
  const std::uint32_t first = shared_address_of(to);
  Block& block = block_of_cluster(rank);
  Mbarrier& barrier = arrived.twin_in(block);
  for_each_vector(tensor, corner, first, [&](std::uint32_t address, const std::byte*, std::size_t) {
    write_vector(block, address, kGarbageVector);
  });
  ++block.transfers;
  defer(barrier.signal(), [=, &block, &barrier] {
    for_each_vector(tensor, corner, first,
                    [&](std::uint32_t address, const std::byte* from, std::size_t bytes) {
                      write_vector(block, address, load_vector(tensor, from, bytes));
                    });
    --block.transfers;
    barrier.deliver(tensor.box_bytes());
  });
}

void store_box(const void* map, Corner corner, const void* from) {
  Block& block = current_block();
  std::vector<PendingStore>& vectors = current_thread().stores.emplace_back();
  // As on the GPU, a vector that crosses the tensor's edge is written whole.
  for_each_vector(tensor_of(map), corner, shared_address_of(from),
                  [&](std::uint32_t address, std::byte* to, std::size_t bytes) {
                    if (bytes != 0) vectors.push_back({start_reading(block, address), to});
                  });
  ++block.transfers;
}

void wait_for_stores(int pending) {
  Block& block = current_block();
  for (auto& stores = current_thread().stores; std::ssize(stores) > pending;
       stores.erase(stores.begin())) {
    for (PendingStore& vector : stores.front()) {
      finish_reading(block, vector.from);
      std::memcpy(vector.to, vector.from.bytes.data(), kVectorBytes);
    }
    --block.transfers;
  }
}

}  // namespace fastgemm::emulation

// Refuses what the driver's documentation says that it refuses, and what is not emulated.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* data, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave /*interleave*/, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  fastgemm::emulation::Tensor tensor{};
  tensor.data = static_cast<std::byte*>(data);
  tensor.element_bytes = 1 << std::min<int>(type, 2);
  tensor.swizzle_bytes = 16U << swizzle;
  tensor.rounds_to_tf32 = type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  bool valid = rank == 3 && reinterpret_cast<std::uintptr_t>(data) % 16 == 0;
  for (int i = 0; valid && i < 3; ++i) {
    valid = sizes[i] >= 1 && sizes[i] <= cuuint64_t{1} << 32 && box[i] >= 1 && box[i] <= 256 &&
            steps[i] == 1 && (i == 2 || (strides[i] % 16 == 0 && strides[i] < cuuint64_t{1} << 40));
    tensor.sizes[i] = static_cast<std::int64_t>(sizes[i]);
    tensor.box[i] = static_cast<int>(box[i]);
    if (i < 2) tensor.strides[i] = static_cast<std::int64_t>(strides[i]);
  }
  const auto row_bytes = static_cast<std::uint32_t>(tensor.row_bytes());
  if (!valid || row_bytes % 16 != 0 ||
      (swizzle != CU_TENSOR_MAP_SWIZZLE_NONE && row_bytes != tensor.swizzle_bytes)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  std::memcpy(map, &tensor, sizeof tensor);
  return CUDA_SUCCESS;
}
