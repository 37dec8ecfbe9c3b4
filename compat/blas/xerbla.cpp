#include "blas/xerbla.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/message.h"

// Weak, so that the linker exports a program's own handler for us, yet none has to exist.
extern "C" __attribute__((weak, visibility("default"))) void xerbla_(const char* name,
                                                                     const int* position,
                                                                     std::size_t name_length);

namespace fastgemm {
namespace {

// Of the Fortran routine.
std::span<const Argument> arguments_of(Signature signature) {
  using enum Argument;
  static constexpr std::array kGemm{transa, transb, m, n, k, other, a, lda, b, ldb, other, c, ldc};
  static constexpr std::array kGemmt{uplo, transa, transb, n,     k, other, a,
                                     lda,  b,      ldb,    other, c, ldc};
  static constexpr std::array kSyrk{uplo, transa, n, k, other, a, lda, other, c, ldc};
  static constexpr std::array kSyr2k{uplo, transa, n, k, other, a, lda, b, ldb, other, c, ldc};
  static constexpr std::array kSymm{side, uplo, m, n, other, a, lda, b, ldb, other, c, ldc};
  static constexpr std::array kTrsm{side, uplo, transa, diag, m, n, other, a, lda, b, ldb};
  if (has_diag(signature)) return kTrsm;
  if (has_side(signature)) return kSymm;
  if (has_no_b(signature)) return kSyrk;
  if (has_one_trans(signature)) return kSyr2k;
  return signature == Signature::GEMM ? kGemm : kGemmt;
}

// The argument's place in the equivalent Fortran call, or 0 if it has none.
int position_of(Argument argument, Signature signature, fastgemm_layout layout) {
  using enum Argument;
  const auto exchange = [&](Argument first, Argument second) {
    if (argument == first || argument == second) argument = argument == first ? second : first;
  };
  if (layout == FASTGEMM_ROW_MAJOR) {
    if (signature == Signature::GEMM || has_side(signature)) exchange(m, n);
    if (signature <= Signature::GEMMT) {
      exchange(transa, transb);
      exchange(a, b);
      exchange(lda, ldb);
    }
  }
  const std::span<const Argument> order = arguments_of(signature);
  const auto found = std::ranges::find(order, argument);
  return argument == other || found == order.end() ? 0
                                                   : static_cast<int>(found - order.begin()) + 1;
}

}  // namespace

void report(const Symbol& symbol, fastgemm_layout layout, const Outcome& failure) {
  const Routine& routine = symbol.routine;
  if (failure.status == FASTGEMM_INVALID_ARGUMENT && symbol.batch == Batch::none) {
    // A library that came after us may have brought one.
    auto* const handler =
        &xerbla_ != nullptr ? &xerbla_
                            : reinterpret_cast<decltype(&xerbla_)>(dlsym(RTLD_DEFAULT, "xerbla_"));
    if (handler != nullptr) {
      // In 64 bits, so that a 64-bit BLAS's handler reads the same number.
      const int position[] = {position_of(failure.argument, routine.signature, layout), 0};
      return handler(routine.xerbla_name, position, 6);
    }
  }
  print_message("{}", failure.message);
}

}  // namespace fastgemm
