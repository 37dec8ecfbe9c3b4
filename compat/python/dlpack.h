// The part of DLPack's ABI that describes an array.
#pragma once

#include <cstdint>

namespace fastgemm::dlpack {

enum DeviceType : std::int32_t { kCpu = 1, kCuda = 2, kPinned = 3, kManaged = 13 };
enum TypeCode : std::uint8_t { kFloat = 2, kBFloat = 4, kComplex = 5 };

struct Tensor {
  void* data;
  DeviceType device_type;
  std::int32_t device;
  std::int32_t dimensions;
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  // in elements; null for a dense, row-major array
  std::uint64_t byte_offset;
};

}  // namespace fastgemm::dlpack
