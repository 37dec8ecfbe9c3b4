// Reads the arguments of a BLAS call as its caller meant them, and hands the call to the library.
#pragma once

#include "api/entry.h"
#include "blas/routines.h"

namespace fastgemm {

// An integer argument, 32 or 64 bits wide as the caller's own BLAS has it. By value it fills one
// register or stack slot either way, but the upper half of a narrow one is undefined.
using BlasInt = std::int64_t;
using BlasInts = const void*;

// What BLAS spells with constants of its own, or in Fortran with letters.
struct Flags {
  bool are_letters;
  int transa;
  int transb = 0;
  int uplo = 0;
};

class Caller {
 public:
  Caller(const Symbol& symbol, const void* return_address)
      : symbol_(symbol), blas_(caller_blas(symbol.spelling, return_address)) {}

  std::int64_t read(BlasInt value) const {
    return blas_.wide() ? value : static_cast<std::int32_t>(value);
  }
  std::int64_t read(BlasInts values, std::int64_t index = 0) const {
    return blas_.wide() ? static_cast<const std::int64_t*>(values)[index]
                        : static_cast<const std::int32_t*>(values)[index];
  }

  // Adds the routine's name, its types and the flags to the call, and lowers a syrk to a product
  // with a triangle. Throws an ArgumentError for a bad flag.
  void complete(Call& call, const Flags& flags) const;

  // Completes and runs the call. Returns false after reporting a failure.
  bool run(Call call, const Flags& flags) const;

  // Reports a call that could not be read.
  void refuse(const std::exception& error) const;

 private:
  const Symbol& symbol_;
  const CallerBlas& blas_;
};

}  // namespace fastgemm
