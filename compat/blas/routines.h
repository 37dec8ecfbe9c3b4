// The BLAS routines that fastgemm serves. symbols.cpp exports each under its names.
#pragma once

#include <fastgemm/fastgemm.h>

#include <cstdint>

#include "host/blas_library.h"

namespace fastgemm {

// The list of arguments.
enum class Signature : std::uint8_t { gemm, syrk, batch };

// Which calls on host memory go to the caller's own function of the same name.
enum class PassOn : std::uint8_t {
  always,      // all that the card does not take
  if_refused,  // OpenBLAS's strided batch fails on valid input
  never,       // hgemm has rival ABIs
};

struct Routine {
  const char* xerbla_name;  // six capitals; null for a routine that netlib lacks
  Signature signature;
  fastgemm_type input;
  fastgemm_type output;
  PassOn pass_on = PassOn::always;
};

// clang-format off
inline constexpr Routine kSgemm        {"SGEMM ", Signature::gemm,  FASTGEMM_F32,  FASTGEMM_F32};
inline constexpr Routine kDgemm        {"DGEMM ", Signature::gemm,  FASTGEMM_F64,  FASTGEMM_F64};
inline constexpr Routine kCgemm        {"CGEMM ", Signature::gemm,  FASTGEMM_C32,  FASTGEMM_C32};
inline constexpr Routine kZgemm        {"ZGEMM ", Signature::gemm,  FASTGEMM_C64,  FASTGEMM_C64};
inline constexpr Routine kHgemm        {"HGEMM ", Signature::gemm,  FASTGEMM_F16,  FASTGEMM_F16, PassOn::never};
inline constexpr Routine kShgemm       {"SHGEMM", Signature::gemm,  FASTGEMM_F16,  FASTGEMM_F32};
inline constexpr Routine kSbgemm       {"SBGEMM", Signature::gemm,  FASTGEMM_BF16, FASTGEMM_F32};
inline constexpr Routine kSsyrk        {"SSYRK ", Signature::syrk,  FASTGEMM_F32,  FASTGEMM_F32};
inline constexpr Routine kDsyrk        {"DSYRK ", Signature::syrk,  FASTGEMM_F64,  FASTGEMM_F64};
inline constexpr Routine kSgemmBatch   {nullptr,  Signature::batch, FASTGEMM_F32,  FASTGEMM_F32};
inline constexpr Routine kDgemmBatch   {nullptr,  Signature::batch, FASTGEMM_F64,  FASTGEMM_F64};
inline constexpr Routine kCgemmBatch   {nullptr,  Signature::batch, FASTGEMM_C32,  FASTGEMM_C32};
inline constexpr Routine kZgemmBatch   {nullptr,  Signature::batch, FASTGEMM_C64,  FASTGEMM_C64};
inline constexpr Routine kSgemmStrided {nullptr,  Signature::batch, FASTGEMM_F32,  FASTGEMM_F32, PassOn::if_refused};
inline constexpr Routine kDgemmStrided {nullptr,  Signature::batch, FASTGEMM_F64,  FASTGEMM_F64, PassOn::if_refused};
inline constexpr Routine kCgemmStrided {nullptr,  Signature::batch, FASTGEMM_C32,  FASTGEMM_C32, PassOn::if_refused};
inline constexpr Routine kZgemmStrided {nullptr,  Signature::batch, FASTGEMM_C64,  FASTGEMM_C64, PassOn::if_refused};
// clang-format on

// One exported name of a routine.
struct Symbol {
  const char* name;
  Spelling spelling;
  const Routine& routine;
  int slot;                // for CallerBlas
  bool is_narrow = false;  // its integers have 32 bits even beside a 64-bit BLAS
};

}  // namespace fastgemm
