// What all BLAS entry points share.
#pragma once

#include <type_traits>

#include "core/call.h"
#include "runtime/binding.h"
#include "runtime/serve.h"

#define FASTGEMM_SYMBOL extern "C" FASTGEMM_API void

// For use in an exported function itself, whose return address tells who called.
#define FASTGEMM_CALLER(spelling) \
  fastgemm::Caller(__func__, fastgemm::Spelling::spelling, __builtin_return_address(0))

namespace fastgemm {

// An integer argument, 32 or 64 bits wide as the caller's own BLAS has it. By value it fills one
// register or stack slot either way, but the upper half of a narrow one is undefined.
using BlasInt = std::int64_t;
using BlasInts = const void*;

class Caller {
 public:
  Caller(const char* symbol, Spelling spelling, const void* return_address)
      : symbol_(symbol), binding_(binding_for(spelling, return_address)) {}

  const char* symbol() const { return symbol_; }

  std::int64_t read(BlasInt value) const {
    return binding_.wide() ? value : static_cast<std::int32_t>(value);
  }
  std::int64_t read(BlasInts values, std::int64_t index = 0) const {
    return binding_.wide() ? static_cast<const std::int64_t*>(values)[index]
                           : static_cast<const std::int32_t*>(values)[index];
  }

  // `Int` is BlasInt for CBLAS, or BlasInts for Fortran.
  template <class Int>
  Call gemm_call(fastgemm_type input, fastgemm_type output, int layout, int transa, int transb,
                 Int m, Int n, Int k, float alpha, const void* a, Int lda, const void* b, Int ldb,
                 float beta, void* c, Int ldc) const {
    Call call{symbol_, input, output,    layout, transa,    transb, read(m), read(n),  read(k),
              alpha,   a,     read(lda), b,      read(ldb), beta,   c,       read(ldc)};
    call.letters = std::is_pointer_v<Int>;
    return call;
  }

  // Completes and serves the call, and returns whether it succeeded. `blas_name` is as for
  // report().
  bool serve(const char* blas_name, Call& call) const;

 private:
  const char* symbol_;
  const Binding& binding_;
};

// BLAS returns nothing, so failures are reported its own way. `blas_name` is the routine as xerbla_
// knows it, in six capitals; null prints the message instead, for routines that netlib lacks.
void report(const char* blas_name, const Outcome& failure);

}  // namespace fastgemm
