// What fastgemm needs to know of cuBLAS 12 and 13, so that it builds without them. A test holds
// these numbers against NVIDIA's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastgemm::cublas {

using Status = int;
using Handle = void*;
using Descriptor = void*;  // of a product or of a matrix, in cuBLASLt

inline constexpr Status kSuccess = 0;
inline constexpr Status kNotInitialized = 1;

inline constexpr int kOpN = 0;
inline constexpr int kOpC = 2;

inline constexpr int kFillLower = 0;
inline constexpr int kFillUpper = 1;
inline constexpr int kNonUnit = 0;
inline constexpr int kUnit = 1;
inline constexpr int kSideLeft = 0;
inline constexpr int kSideRight = 1;

inline constexpr int kR32F = 0;
inline constexpr int kR64F = 1;
inline constexpr int kR16F = 2;
inline constexpr int kC32F = 4;
inline constexpr int kC64F = 5;
inline constexpr int kR16BF = 14;

inline constexpr int kCompute16F = 64;
inline constexpr int kCompute32F = 68;
inline constexpr int kCompute64F = 70;
inline constexpr int kComputeTf32 = 77;

inline constexpr int kDefaultMath = 0;
inline constexpr int kTf32Math = 3;
inline constexpr int kNoReducedPrecisionReduction = 16;  // a flag; our sums are always FP32

inline constexpr int kDefaultAlgorithm = -1;
inline constexpr int kDefaultTensorAlgorithm = 99;  // the same, and no wish for TF32

inline constexpr int kScalarsOnHost = 0;
inline constexpr int kScalarsOnDevice = 1;

inline constexpr int kColumnOrder = 0;
inline constexpr int kRowOrder = 1;

// An epilogue is kPlainEpilogue, or a bias, an activation or both.
inline constexpr std::uint32_t kPlainEpilogue = 1;
inline constexpr std::uint32_t kRelu = 2;
inline constexpr std::uint32_t kBias = 4;
inline constexpr std::uint32_t kGelu = 32;

enum class MatmulAttribute : std::uint8_t {
  compute_type = 0,
  scale_type = 1,
  pointer_mode = 2,
  transa = 3,
  transb = 4,
  epilogue = 7,
  bias = 8,
  bias_stride = 10,
  sm_count_target = 15,
  bias_type = 26,
};

enum class LayoutAttribute : std::uint8_t { type, order, rows, cols, ld, batch, stride };

enum class PreferenceAttribute : std::uint8_t {
  workspace_bytes = 1,
  reduction_schemes = 3,
  arithmetic = 12
};

struct HeuristicResult {
  std::uint64_t algorithm[8];
  std::size_t workspace_bytes;
  int rest[6];
};

// A function of cuBLAS. Each has a slot of its own, in which a caller's binding is kept.
template <class Signature>
struct Function {
  const char* name;
  int slot;
};

using Getter = Status(Descriptor, int attribute, void* value, std::size_t bytes,
                      std::size_t* written);
using AlgoCheck = Status(Handle, Descriptor, Descriptor, Descriptor, Descriptor, Descriptor,
                         const void* algorithm, HeuristicResult*);

// clang-format off
inline constexpr Function<Status(int, int*)>      kGetProperty     {"cublasGetProperty", 0};
inline constexpr Function<Status(Handle, void**)> kGetStream       {"cublasGetStream_v2", 1};
inline constexpr Function<Status(Handle, int*)>   kGetPointerMode  {"cublasGetPointerMode_v2", 2};
inline constexpr Function<Status(Handle, int*)>   kGetMathMode     {"cublasGetMathMode", 3};
inline constexpr Function<Status(Handle, int*)>   kGetSmCountTarget{"cublasGetSmCountTarget", 4};
inline constexpr Function<Status(int, int*)>      kLtGetProperty   {"cublasLtGetProperty", 5};
inline constexpr Function<Getter>                 kGetOfMatmul     {"cublasLtMatmulDescGetAttribute", 6};
inline constexpr Function<Getter>                 kGetOfLayout     {"cublasLtMatrixLayoutGetAttribute", 7};
inline constexpr Function<AlgoCheck>              kCheckAlgorithm  {"cublasLtMatmulAlgoCheck", 8};
inline constexpr Function<Status(Descriptor)>     kDestroyMatmul   {"cublasLtMatmulDescDestroy", 9};
inline constexpr Function<Status(Descriptor)>     kDestroyLayout   {"cublasLtMatrixLayoutDestroy", 10};
inline constexpr Function<Status(Descriptor*, int, int)> kCreateMatmul{"cublasLtMatmulDescCreate", 11};
inline constexpr Function<Status(Descriptor*, int, std::uint64_t, std::uint64_t, std::int64_t)>
    kCreateLayout{"cublasLtMatrixLayoutCreate", 12};
inline constexpr Function<Getter>                 kGetOfPreference {"cublasLtMatmulPreferenceGetAttribute", 13};
// clang-format on
inline constexpr int kFirstExportedSlot = 14;
inline constexpr int kFirstLevel3Slot = 64;
inline constexpr int kSlots = 136;

}  // namespace fastgemm::cublas
