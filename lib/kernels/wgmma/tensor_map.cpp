#include "kernels/wgmma/tensor_map.h"

#include <cuda.h>

#include "kernels/cuda_check.h"

namespace fastgemm {
namespace {

CUtensorMapDataType data_type(Format format) {
  if (format == Format::f32) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  return format == Format::tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
}

}  // namespace

TensorMap make_tensor_map(const MappedMatrix& matrix, int box_lines) {
  static auto* const encode =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  static_assert(sizeof(TensorMap) == sizeof(CUtensorMap));

  const CUtensorMapDataType type = data_type(matrix.format);
  const unsigned bytes = type == CU_TENSOR_MAP_DATA_TYPE_UINT16 ? 2 : 4;
  const bool batched = matrix.batch_stride != 0;
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(matrix.footprint.length),
                              static_cast<cuuint64_t>(matrix.footprint.lines),
                              static_cast<cuuint64_t>(batched ? matrix.count : 1)};
  const cuuint64_t strides[] = {
      static_cast<cuuint64_t>(matrix.ld) * bytes,
      static_cast<cuuint64_t>(batched ? matrix.batch_stride : matrix.ld) * bytes};
  const cuuint32_t box[] = {kSwizzleBytes / bytes, static_cast<cuuint32_t>(box_lines), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  TensorMap map{};
  const CUresult result =
      encode(reinterpret_cast<CUtensorMap*>(&map), type, 3, const_cast<void*>(matrix.data), sizes,
             strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    throw Error(FASTGEMM_DEVICE_ERROR,
                "the driver refused a tensor map, with error " + std::to_string(result));
  }
  return map;
}

}  // namespace fastgemm
